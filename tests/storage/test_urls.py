"""Files on an S3 server and on a web server, both on loopback, give what the same files give on disk."""

import base64
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import buckets
import pytest
from buckets import upload

import glyphaudit

CLAIM = ("--claim", "mean better", "--higher-is-better")


class Handler(SimpleHTTPRequestHandler):
    """Serves a folder. Below /private/ it wants a password or a token, and below /cut/ it hangs up early."""

    def send_head(self):
        self.server.asked.append(self.path)
        password = "Basic " + base64.b64encode(f"me:{buckets.SECRET}".encode()).decode()
        admitted = self.headers["Authorization"] == password or self.path.endswith(f"token={buckets.SECRET}")
        if self.path.startswith("/private/") and not admitted:
            return self.send_error(403)
        self.cut = self.path.startswith("/cut/")
        self.path = self.path.removeprefix("/private").removeprefix("/cut")
        return super().send_head()

    def copyfile(self, source, target):
        target.write(source.read(100 if self.cut else -1))

    def log_message(self, *_):
        pass


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def essence(report):
    digests = sorted(entry["actual"] or "" for entry in report["files"])
    return report["summary"], report["comparisons"], digests


def test_files_folders_and_globs(results, bucket, web, compare):
    for name in ("old", "new"):
        (results / name).mkdir()
        shutil.move(results / f"{name}.csv", results / name / "part 1.csv")
    expected = essence(compare("old=results/old", "new=results/new", *CLAIM))
    assert expected[0] == "C1 supported"
    for top in (upload(results, f"{bucket}/results"), f"{web.url}/results"):
        for old, new in (("old/part 1.csv", "new/part 1.csv"), ("old", "new/"), ("o*/*.csv", "**/ne*")):
            assert essence(compare(f"old={top}/{old}", f"new={top}/{new}", *CLAIM)) == expected, (top, old)


def test_a_package_as_a_folder_and_as_an_archive(example, bucket, web, cli, tmp_path):
    assert cli("pack", example, "--include-data", "-o", tmp_path / "sent.zip").code == 0
    expected = essence(cli("check", tmp_path / "sent.zip", "--format", "json").json)
    shutil.unpack_archive(tmp_path / "sent.zip", tmp_path / "sent")
    shutil.copy(tmp_path / "sent.zip", tmp_path / "download")
    folder = next((tmp_path / "sent").rglob("manifest.json")).parent
    urls = [upload(tmp_path / "sent.zip", f"{bucket}/sent.zip"), upload(folder, f"{bucket}/sent")]
    for url in (*urls, f"{web.url}/download"):
        report = cli("check", url, "--format", "json").json
        assert (essence(report), report["subject"]) == (expected, url)
    data = upload(tmp_path / "data", f"{bucket}/data")
    assert glyphaudit.audit(example, data=data).status == "pass"
    (folder / "report.md").write_text("changed")
    upload(folder / "report.md", f"{bucket}/sent/report.md")
    changed = cli("check", urls[1])
    assert (changed.code, "report.md has changed" in changed.out) == (1, True)


def test_what_cannot_be_fetched_exits_2_with_the_cause(results, bucket, web, cli):
    upload(results, bucket)
    for url, cause in (
        (f"{bucket}/absent.csv", "no such file"),
        ("s3://no-such-bucket/a.csv", "no such file or bucket"),
        (f"{bucket}/*.parquet", "matches no file"),
        (f"{web.url}/absent.csv", "no such file"),
        (f"{web.url}/private/results/new.csv", "access was denied"),
        (f"{web.url}/cut/results/new.csv", "connection was lost"),
    ):
        outcome = cli("compare", "results/old.csv", url)
        assert (outcome.code, cause in outcome.err) == (2, True), outcome.err
    assert cli("check", f"{bucket}/absent.zip").code == 2


def test_absent_credentials(results, bucket, s3_endpoint, cli, monkeypatch):
    upload(results, bucket)
    buckets.confine(monkeypatch, s3_endpoint, credentials=False)
    outcome = cli("compare", f"{bucket}/old.csv")
    assert (outcome.code, "no credentials were found" in outcome.err) == (2, True)


def test_a_server_that_goes_away_during_the_audit_fails_no_package(example, bucket, cli, monkeypatch):
    from glyphaudit import engine

    def after_the_listing(*arguments):
        buckets.confine(monkeypatch, endpoint)
        return choose_plan(*arguments)

    url, choose_plan = upload(example, bucket), engine.choose_plan
    monkeypatch.setattr(engine, "choose_plan", after_the_listing)
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    with buckets.silent_port() as endpoint:
        outcome = cli("check", url)
    assert (outcome.code, "no connection" in outcome.err, buckets.SECRET in outcome.err) == (2, True, False)


def test_credentials_are_used_and_never_shown(results, web, cli):
    with_password = web.url.replace("://", f"://me:{buckets.SECRET}@") + "/private/results"
    old, new = f"{with_password}/old.csv", f"{web.url}/private/results/new.csv?token={buckets.SECRET}"
    outcomes = [cli("compare", old, new, *CLAIM, "--format", form) for form in ("json", "html", "sarif")]
    assert [outcome.code for outcome in outcomes] == [0, 0, 0]
    outcomes += [
        cli("compare", old, new, "--baseline", "neither"),
        cli("compare", f"{with_password}/absent.csv"),
        cli("check", old),
        cli("check", old, new),
        cli("compare", f"s3://id:a/{buckets.SECRET}@bucket/a.csv"),
    ]
    assert [outcome for outcome in outcomes if buckets.SECRET in outcome.out + outcome.err] == []
    with pytest.raises(glyphaudit.UsageError) as raised:
        glyphaudit.compare(f"{with_password}/absent.csv")
    assert buckets.SECRET not in str(raised.getrepr(style="native")).replace("{buckets.SECRET}", "")


def test_urls_that_differ_only_in_their_query_stay_apart(results, web, compare):
    report = compare(*(f"{name}={web.url}/results/old.csv?version={name}" for name in "ab"))
    assert len(report["files"]) == 2
    assert {path.partition("?")[2] for path in web.asked} == {"version=a", "version=b"}


def test_a_path_in_a_plan_is_never_a_url(results, web, cli):
    plan = f'version = 1\n[[variants]]\nname = "new"\npath = "{web.url}/results/new.csv"\n'
    (results / "audit.toml").write_text(plan)
    assert (cli("check", results).code, web.asked) == (1, [])


def test_a_folder_on_a_server_is_traced(tmp_path, bucket, cli):
    (tmp_path / "ours.json").write_text('{"accuracy": 0.7512}')
    (tmp_path / "README.md").write_text("| Model | Accuracy |\n|-|-|\n| Ours | 75.1 |\n")
    report = cli("trace", upload(tmp_path, bucket), "--format", "json").json
    assert (report["status"], report["subject"]) == ("pass", bucket)


def test_workers_fetch_the_files_themselves(results, bucket, s3_endpoint, compare, monkeypatch):
    from glyphaudit.storage import remote

    distributed = pytest.importorskip("distributed")
    url = upload(results, bucket)
    expected = essence(compare("results/old.csv", "results/new.csv", *CLAIM))
    shutil.rmtree(results)
    monkeypatch.setattr(remote, "opened", None)  # in this process only
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        report = compare(f"{url}/old.csv", f"{url}/new.csv", *CLAIM, "--scheduler", cluster.scheduler_address)
    assert essence(report) == expected


def test_an_object_that_is_cut_off_is_a_lost_connection(results, web, monkeypatch):
    from glyphaudit.storage import stream

    buckets.confine(monkeypatch, web.url)
    assert (
        stream.digest(stream.Source("", "s3://results/old.csv")).size == (results / "old.csv").stat().st_size
    )
    with pytest.raises(glyphaudit.UsageError, match="connection was lost"):
        stream.digest(stream.Source("", "s3://cut/results/old.csv"))
