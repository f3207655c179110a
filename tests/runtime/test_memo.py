from epibind.runtime.memo import remembered, remembering
from epibind.runtime.progress import remark
from epibind.runtime.record import Record, recording


def test_a_value_is_computed_once_and_each_user_gets_its_remarks(tmp_path):
    calls = []

    def decode():
        calls.append(1)
        remark("3 reads were left out.")
        return [len(calls)]

    with remembering(tmp_path):
        for _ in range(2):
            with recording(Record("step")) as record:
                assert remembered("a.bam", decode) == [1]
            assert record.remarks == ["3 reads were left out."]
        assert remembered("b.bam", decode) == [2]
    assert remembered("a.bam", decode) == [3]
    assert not list(tmp_path.iterdir())
