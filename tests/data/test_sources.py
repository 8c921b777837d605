import pytest
from support import serving

from blmlib.data.sources import RemoteFile, fetch
from blmlib.errors import InputError

HELLO = "ce013625030ba8dba906f756967f9e9ca394464a"  # what git hash-object prints for "hello\n"


def remote(address):
    return RemoteFile(f"{address}/hello.txt", HELLO, "greetings/hello.txt")


def test_a_file_is_downloaded_once_and_again_only_if_damaged():
    with serving(lambda _: (200, {}, b"hello\n")) as (address, asked):
        path = fetch(remote(address))
        assert fetch(remote(address)).read_bytes() == b"hello\n" and len(asked) == 1
        path.write_bytes(b"hel")
        assert fetch(remote(address)).read_bytes() == b"hello\n" and len(asked) == 2


@pytest.mark.parametrize(("status", "message"), [(200, "did not give the published file"), (404, "answered 404")])
def test_a_wrong_answer_is_refused_and_not_kept(status, message, tmp_path):
    with serving(lambda _: (status, {}, b"other")) as (address, _), pytest.raises(InputError, match=message):
        fetch(remote(address))
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_without_a_network_the_message_says_where_to_put_the_file():
    with serving(None) as (address, _):
        pass
    with pytest.raises(InputError, match=r"no connection.*BLMLIB_DATA/greetings/hello.txt"):
        fetch(remote(address))


def test_blmlib_data_is_tried_first_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("BLMLIB_DATA", str(tmp_path))
    (tmp_path / "greetings").mkdir()
    (local := tmp_path / "greetings/hello.txt").write_bytes(b"hello\n")
    with serving(lambda _: (200, {}, b"hello\n")) as (address, asked):
        assert fetch(remote(address)) == local
        local.write_bytes(b"edited\n")
        with pytest.raises(InputError, match="not the published file"):
            fetch(remote(address))
    assert not asked
