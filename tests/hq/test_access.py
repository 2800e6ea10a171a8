"""Who may read, and who may write."""

import resource
import shutil

import pytest

from tests.support.hq import OFFICER, BundledHQ, bearer, event, path_of

PAGES = ["/", f"/officers/{OFFICER}", path_of("held"), "/search?q=private"]
READS = [
    f"/api/v1/view{path}"
    for path in ["/officers", f"/officers/{OFFICER}/items", "/search?q=private"]
    + [f"{path_of('held')}/{route}" for route in ("events", "export")]
]
STREAMS = ["/api/v1/view/live", f"/api/v1/view{path_of('held')}/live"]


def sign_in(hq, password, **options):
    answer = hq.http.post("/sign-in", data={"password": password}, **options)
    hq.http.cookies.clear()
    return answer


def cookie_of(answer):
    return {"Cookie": answer.headers["set-cookie"].partition(";")[0]}


@pytest.mark.parametrize("path", PAGES + READS + STREAMS)
def test_reading_needs_the_password(hq, path):
    hq.post("held", [event(1, "private words")])
    assert hq.http.get(path).status_code == (303 if path in PAGES else 401)
    assert hq.http.get(path, headers={"Cookie": "officer_hq=", "X-Forwarded-User": "me"}).status_code != 200
    assert hq.http.get(path, headers=bearer(hq.token())).status_code == 401
    with hq.http.stream("GET", path, headers=bearer(hq.password)) as answer:
        assert answer.status_code == 200


def test_an_officers_token_cannot_list_items(hq):
    assert hq.http.get(f"/api/v1/officers/{OFFICER}/items", headers=bearer(hq.token())).status_code == 404


@pytest.mark.parametrize(
    "wanted", ["//example.com", "/\\example.com", "https://example.com", "/\t/example.com"]
)
def test_signing_in_leads_to_no_other_site(hq, wanted):
    assert sign_in(hq, hq.password, params={"next": wanted}).headers["location"] == "/"


def test_another_sites_form_is_refused(hq):
    assert sign_in(hq, hq.password, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_signing_out_ends_a_copied_cookie_too(hq):
    cookie = cookie_of(sign_in(hq, hq.password))
    assert hq.http.get("/", headers=cookie).status_code == 200
    hq.http.post("/sign-out", headers=cookie)
    assert hq.http.get("/", headers=cookie).status_code == 303


def test_viewers_sign_in_read_and_sign_out_on_a_full_disk(tmp_path):
    def limit_files(size):
        resource.prlimit(hq.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def statuses(cookie):
        return {hq.http.get(path, headers=cookie).status_code for path in PAGES}

    with BundledHQ(tmp_path) as hq:
        hq.post("held", [event(1)])
        earlier = cookie_of(sign_in(hq, hq.password))
        limit_files(0)
        assert hq.post("held", [event(2)]).status_code == 503

        later = cookie_of(sign_in(hq, hq.password))
        assert hq.http.post("/sign-out", headers=earlier).status_code == 303
        assert (statuses(earlier), statuses(later)) == ({303}, {200})

        limit_files(resource.RLIM_INFINITY)
        sign_in(hq, hq.password)
        limit_files(0)
        assert hq.stop() == 0
        hq.start()
        assert (statuses(earlier), statuses(later)) == ({303}, {200})


def test_the_metrics_say_how_much_of_the_disk_is_left(hq):
    samples = dict(line.split() for line in hq.http.get("/metrics").text.splitlines() if line[0] != "#")
    free, size = (float(samples[f"muster_officer_hq_disk_{name}"]) for name in ("free_bytes", "bytes"))
    assert 0 < free < size == shutil.disk_usage(hq.data).total


def test_a_made_password_lasts_and_a_new_one_signs_everyone_out(tmp_path):
    with BundledHQ(tmp_path) as hq:
        cookie = cookie_of(sign_in(hq, hq.password))
        hq.post(1, [event(1, "private words")])
        hq.post(1, [event(2, kind="private words")])
        hq.stop()
        hq.start()
        assert hq.http.get("/", headers=cookie).status_code == 200
        assert {path.stat().st_mode & 0o077 for path in hq.data.iterdir()} == {0}
        assert not any(hq.token().encode() in path.read_bytes() for path in hq.data.iterdir())
    assert not any(secret in hq.log.read_text() for secret in (hq.password, hq.token(), "private words"))
    with BundledHQ(tmp_path, env={"HQ_VIEWER_PASSWORD": "pässword of mine\n"}) as changed:
        assert changed.password == "pässword of mine"
        assert changed.http.get("/", headers=cookie).status_code == 303
        assert sign_in(changed, hq.password).status_code == 401
        assert sign_in(changed, changed.password).status_code == 303
        assert 429 in {sign_in(changed, f"guess {number}").status_code for number in range(45)}


@pytest.mark.parametrize(("proxy", "status"), [("192.0.2.0/24, 127.0.0.1", 200), ("192.0.2.0/24", 303)])
def test_only_the_trusted_proxy_can_name_a_viewer(tmp_path, proxy, status):
    with BundledHQ(tmp_path, env={"HQ_TRUSTED_HEADER": "X-Forwarded-User", "HQ_TRUSTED_PROXY": proxy}) as hq:
        assert hq.http.get("/", headers={"X-Forwarded-User": "someone"}).status_code == status
        assert hq.http.get("/", headers={"X-Forwarded-User": ""}).status_code == 303


def test_a_token_for_an_id_that_no_officer_can_have_comes_with_a_warning(hq):
    done = hq.run("token", "release-web")
    assert done.returncode == 0 and len(done.stdout.split()) == 1
    assert "type:area" in done.stderr


def test_an_issued_token_works_until_it_is_revoked(hq):
    assert hq.post(1, [], officer="short:lived").status_code == 200
    assert hq.run("token", "short:lived", "--revoke").returncode == 0
    assert hq.post(1, [], officer="short:lived").status_code == 401
    assert "issued no token" in hq.run("token", "short:lived", "--revoke").stderr


def test_mounted_tokens_follow_their_secret(tmp_path):
    mount = tmp_path / "tokens"

    def project(version, token):
        """As the kubelet does: a new folder, and one link swapped."""
        (mount / version).mkdir(parents=True)
        (mount / version / "release.example-web").write_text(token)
        (mount / "..new").symlink_to(version)
        (mount / "..new").replace(mount / "..data")

    project("..1", "\ufeff first\r\n")
    (mount / "release.example-web").symlink_to("..data/release.example-web")
    (mount / "no.token").write_text("\n")
    with BundledHQ(tmp_path, "--tokens", mount) as hq:
        assert hq.post(1, [], token="first").status_code == 200
        assert hq.post(1, [], token="first", officer="triage:docs").status_code == 403
        assert hq.post(1, [], token="first", officer="release.example-web").status_code == 403
        assert hq.post(1, [], token="first", officer="::1/release:example-web").status_code == 403
        assert hq.http.post("/api/v1/officers/no:token/items/1/transcript").status_code == 401
        project("..2", "second")
        assert [hq.post(1, [], token=token).status_code for token in ("first", "second")] == [401, 200]
