"""What a study leaves out or replaces. It is said in a warning and at the top of the report."""

from dataclasses import dataclass, field

from mqsrun.errors import InputError


@dataclass
class Notices:
    strict: bool = False
    sentences: list[str] = field(default_factory=list)

    def add(self, sentence: str) -> None:
        self.sentences.append(sentence)

    def not_downloaded(self, what: str, remedy: str) -> None:
        """Something is not downloaded. A strict study stops here."""
        if self.strict:
            raise InputError(what)
        self.add(f"{what} and {remedy}.")
