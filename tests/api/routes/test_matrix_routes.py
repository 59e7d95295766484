from tests.api.samples import problem


def test_types_alone_get_a_verdict_for_the_named_target(client):
    def supported(query):
        return client.get(f"/v1/operators/{query}").json()["supported"]

    assert supported("mul/supported?src0=QSYMM16&target=") is True
    assert supported("mul/supported?src0=QSYMM16&target=acl-19.05") is False
    assert supported("mul/supported?src0=float16&target=acl-52.3&capabilities=") is False
    assert supported("softmax/supported?src=F32&target=acl-19.05") is None


def test_mistakes_in_a_query_are_named(client):
    assert "did you mean 'conv2d'" in problem(client.get("/v1/operators/conv2/supported"), 404)["detail"]
    assert problem(client.get("/v1/operators/add/supported?scr0=F16"))["field"] == "scr0"
    assert problem(client.get("/v1/operators/add/supported?src0=F16&src0=F32"))["field"] == "src0"
    assert problem(client.get("/v1/operators/add?target=acl-52"))["field"] == "target"
    assert problem(client.get("/v1/diff?from=default"))["field"] == "to"


def test_the_listings_are_the_matrix(client, matrix):
    assert [each["name"] for each in client.get("/v1/operators").json()["operators"]] == list(matrix.operators)
    assert [each["name"] for each in client.get("/v1/targets").json()["targets"]] == list(matrix.target_names)
    for name, operator in matrix.operators.items():
        target = list(operator.rows)[-1]
        details = client.get(f"/v1/operators/{name}?target={target}").json()
        assert [tuple(row["types"].values()) for row in details["rows"]] == [r.types for r in operator.rows[target]]
    assert client.get("/v1/operators/softmax?target=acl-19.05").json()["rows"] is None
