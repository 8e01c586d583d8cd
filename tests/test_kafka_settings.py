import pytest

from producers.errors import InputError
from producers.kafka_settings import complete
from producers.topics import Topics


def test_variables_are_read_as_their_settings_type_and_keywords_win():
    environment = {
        "STARCAST_KAFKA": "not-a-setting:9092",
        "STARCAST_KAFKA_SASL_PLAIN_PASSWORD": "0123",
        "STARCAST_KAFKA_SSL_CHECK_HOSTNAME": "false",
        "STARCAST_KAFKA_LINGER_MS": "5",
        "STARCAST_KAFKA_SECURITY_PROTOCOL": "sasl_ssl",
        "STARCAST_KAFKA_API_VERSION": "3.9",
        "STARCAST_KAFKA_SASL_OAUTH_TOKEN_PROVIDER": "pytest:mark",
        "STARCAST_KAFKA_CLIENT_ID": "from-the-environment",
    }
    expected = {
        "sasl_plain_password": "0123",
        "ssl_check_hostname": False,
        "linger_ms": 5,
        "security_protocol": "SASL_SSL",
        "api_version": (3, 9),
        "sasl_oauth_token_provider": pytest.mark,
        "client_id": "given",
    }
    settings = complete({"client_id": "given"}, environment)
    assert {name: settings[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("ENABLE_AUTO_COMMIT", "1"),
        ("LINGER_MS", "soon"),
        ("SECURITY_PROTOCOL", "TLS"),
        ("SASL_MECHANISM", "PLAIN"),
    ],
)
def test_an_unsafe_or_unreadable_variable_is_refused_by_name(setting, value):
    with pytest.raises(InputError, match=f"(?i){setting}"):
        complete({}, {f"STARCAST_KAFKA_{setting}": value})


def test_an_unknown_variable_is_named_without_its_value(caplog):
    complete({}, {"STARCAST_KAFKA_SASL_PASSWORD": "hunter2"})
    assert "STARCAST_KAFKA_SASL_PASSWORD" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("name", "overrides"), [("a}b", {}), ("", {}), ("shop", {"predictions": "shop.reviews"})]
)
def test_names_that_would_break_a_key_or_loop_the_stream_are_refused(name, overrides):
    with pytest.raises(InputError, match="name"):
        Topics.of(name, **overrides)
