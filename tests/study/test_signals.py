import os
import signal
import time

import pytest

from mqsrun.study.running.processes import exiting_on_signals


def test_a_signal_is_not_lost_where_python_drops_exceptions():
    class Finalised:
        def __del__(self):
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(5)

    with pytest.raises(SystemExit, match="143"), exiting_on_signals():
        Finalised()
        time.sleep(5)
