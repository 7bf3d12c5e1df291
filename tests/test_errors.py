import pytest
from pydantic import BaseModel, Field, ValidationError, field_validator

from mqsrun.errors import InputError, alike, invalid, spelled


class Options(BaseModel):
    depths: list[int]
    name: str = Field("tree", min_length=1)

    @field_validator("name")
    @classmethod
    def _plain(cls, name):
        if "/" in name:
            raise ValueError("a name has no slash")
        return name


@pytest.mark.parametrize(
    ("given", "subject", "message"),
    [
        ({}, None, "'depths' is missing"),
        ({"depths": [1, None]}, None, "'depths.1' cannot be empty: it should be a valid integer"),
        ({"depths": 3}, "--depths", "--depths cannot be 3: it should be a valid list"),
        ({"depths": [], "name": ""}, "", "cannot be '': it should have at least 1 character"),
        ({"depths": [], "name": "a/b"}, None, "a name has no slash"),
    ],
)
def test_a_refused_value_is_worded(given, subject, message):
    with pytest.raises(ValidationError) as caught:
        Options.model_validate(given)
    assert invalid(caught.value, subject) == message


def test_a_name_as_written_goes_before_another_letter_case():
    assert alike("Age", ["age", "Age"]) == ["Age"]
    assert spelled("column", "AGE", ["sex", "Age"]) == "Age"


def test_a_name_must_mean_one_known_name():
    with pytest.raises(InputError, match=r"^a: 'AGE' could be column 'age' or 'Age'$"):
        spelled("column", "AGE", ["age", "Age"], "a")
    with pytest.raises(InputError, match=r"^unknown column 'agee'; did you mean 'age'"):
        spelled("column", "agee", ["age"])
