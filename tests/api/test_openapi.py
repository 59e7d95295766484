from contextlib import suppress

import jsonschema
import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode, checks
from schemathesis.core.control import SkipTest

from opmatrix.validation.examples import example_config

EXAMPLES = 8
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json()


@pytest.mark.parametrize("mode", list(GenerationMode))
def test_generated_requests_get_documented_answers_and_no_server_error(server, mode):
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.data())
    def ask(operation, data):
        data.draw(operation.as_strategy(mode)).call_and_validate(checks=CHECKS, timeout=60)

    operations = [
        each.ok() for each in schemathesis.openapi.from_url(f"{server.url}/openapi.json").get_all_operations()
    ]
    assert len(operations) > 20
    for operation in operations:
        with suppress(Unsatisfiable, SkipTest):  # A route with no input has no invalid request.
            ask(operation)


def test_the_config_schema_takes_every_example_and_refuses_a_misspelling(document, matrix):
    schema = jsonschema.Draft202012Validator({"$ref": "#/components/schemas/Config", **document})
    for operator in matrix.operators.values():
        config = example_config(matrix, operator, next(filter(operator.rows.get, operator.rows)))
        schema.validate(config)
    assert not schema.is_valid(config | {"atrs": {}})


def test_the_documents_examples_run(client, document):
    examples = document["paths"]["/v1/run"]["post"]["requestBody"]["content"]["application/json"]["examples"]
    assert examples and all(client.post("/v1/run", json=each["value"]).is_success for each in examples.values())
