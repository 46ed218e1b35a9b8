from members import PASSWORD, Members


def test_a_submitted_crawl_signs_in_again_and_never_shows_the_password(api, site):
    members = Members(lasts=8)
    web = site({"*": members})
    crawl = api.crawl(web, monitor=False, login_url=web / "login", login=["user=ann", f"password={PASSWORD}"])
    titles = [record["title"] for record in api.get(crawl + "/results")["items"]]
    assert sorted(titles) == sorted(f"Member {path}" for path in ["/", *members.paths])
    assert members.posts > 1
    assert PASSWORD not in str([api.get(crawl + route) for route in ("", "/options", "/results")])
