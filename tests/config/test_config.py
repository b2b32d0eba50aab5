"""Loading, merging and validating the config."""

import pytest

from seedbed import layout
from seedbed.config.loading import load_config, read_yaml
from seedbed.config.reference import MARKER, update_reference
from seedbed.errors import InputError
from seedbed.protocols.diagnostic import DIAGNOSTICS
from seedbed.protocols.figure import FIGURES
from seedbed.protocols.metric import METRICS

BUILT_IN = read_yaml(layout.BUNDLE / "config.yaml")
FOREST = {"kind": "sklearn", "estimator": "sklearn.ensemble.RandomForestRegressor"}


def override_digits(**keys):
    return {"studies": {"digits": keys}}


def override_new_study(**keys):
    return {"studies": {"own": {"dataset": "boston", "models": ["linear"], "validation_share": 0.2} | keys}}


def list_configurations(**keys):
    return load_config(override_new_study(**keys), BUILT_IN | {"studies": {}}).configurations["own"]


def list_candidate_values(key, **keys):
    """For each configuration, the value of `key` in each of its candidates."""
    references = [configuration.spec.model for configuration in list_configurations(**keys)]
    return [[candidate[key] for candidate in each.candidates.values()] for each in references]


def get_first_model(config, study):
    (settings,) = config.configurations[study][0].spec.model.parse_candidates().values()
    return settings


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"presett": "quick"}, "presett: unknown key; the nearest valid one is 'preset'"),
        ({"preset": "quik"}, "preset: .*the nearest valid one is 'quick'"),
        ({"style": {"pallete": []}}, "style.pallete: unknown key; the nearest valid one is 'palette'"),
        ({"style": {"palette": ["red", "green", "blue"]}}, "style.palette"),
        ({"studies": {"digitz": {"repeats": 3}}}, "unknown name 'digitz'; the nearest valid one is 'digits'"),
        ({"studies": {"../up": {}}}, "a name starts with a letter"),
        ({"studies": {"fit": {"dataset": "digits", "models": ["linear"]}}}, "give the study another name"),
        ({"studies": ["digits"]}, "studies: "),
        (override_digits(repeats=0), "studies.digits.repeats: should be greater than or equal to 1"),
        (override_digits(repeats="many"), "studies.digits.repeats: should be a valid integer"),
        (override_digits(repeats=2.5), "studies.digits.repeats"),
        (override_digits(repeats=True), "studies.digits.repeats: true or false"),
        (override_digits(test_share=1), "studies.digits.test_share"),
        (override_digits(models=[]), "studies.digits.models: expected at least 1 item, got 0$"),
        (override_digits(dataset="digit"), "unknown data set 'digit'; the nearest valid one is 'digits'"),
        (override_digits(figures=["spred"]), "the nearest valid one is 'spread'"),
        (override_digits(record=["curve"]), "the nearest valid one is 'curves'"),
        (override_digits(metrics=["f2score"]), "digits.metrics: unknown metric"),
        (override_digits(models=["linaer"]), "the nearest valid one is 'linear'"),
        (override_digits(models={"network": {"epoch": 3}}), "models.network.epoch: .* is 'epochs'"),
        (override_digits(models={"network": {"activation": "rellu"}}), "network.activation: .* is 'relu'"),
        (override_digits(models={"network": {"learning_rate": "nan"}}), "models.network.learning_rate"),
        (override_digits(models={"network": {"early_stopping": True}}), "validation_share: model 'network'"),
        (override_digits(sweep={"widht": [2]}), "unknown key 'widht'; the nearest valid one is 'width'"),
        (override_digits(sweep={"dropout": [0.5, 1.5]}), "sweep.dropout: should be less than 1"),
        (override_digits(presets={"full": {"repets": 2}}), "unknown key 'repets'"),
        (override_digits(presets={"ful": {}}), "the nearest valid one is 'full'"),
    ],
)
def test_an_error_names_the_key_and_the_nearest_choice(overrides, message):
    with pytest.raises(InputError, match=message):
        load_config(overrides, BUILT_IN | {"studies": {"digits": BUILT_IN["studies"]["digits"]}})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": {"random_forest": {}}}, "'random_forest' is not a known model.*linear.*kind: sklearn"),
        ({"models": {"forest": {"n_estimators": 3}}}, "'forest' is not a known model"),
        (
            {"models": {"forest": {"resources": {"threads": 2}, "tune": [{}]}}},
            "'forest' is not a known model",
        ),
        ({"models": {"mine": {"hiden": [3]}}}, "name for 'hiden' is 'hidden'"),
        ({"models": {"mine": {"kind": "xgb"}}}, "unknown kind 'xgb'; the valid choices are .*'sklearn'"),
        ({"models": ["sklearn"]}, "models.sklearn.estimator: this key is required"),
        ({"models": {"mine": FOREST | {"estimator": "absent.py:build"}}}, "mine: the file 'absent.py'"),
        ({"models": {"mine": FOREST | {"resources": {"cpus": 2}}}}, "resources.cpus: .* 'threads', 'mem_mb'"),
        ({"models": ["linear", "ensemble"]}, "at least 2 other models"),
        ({"models": {"linear": {}, "ensemble": {"members": ["ridge"]}}}, "members: unknown model 'ridge'"),
        ({"models": ["network", "boosting"], "sweep": {"learning_rate": [0.1]}}, "'boosting.learning_rate'"),
        ({"models": ["ridge", "gam"], "sweep": {"penalty": [1]}}, "write 'ridge.penalty' or 'gam.penalty'"),
        ({"models": ["ridge"], "sweep": {"rigde.penalty": [1]}}, "unknown model 'rigde'"),
        ({"models": ["ridge"], "sweep": {"ridge.penalti": [1]}}, "sweep.ridge: unknown key 'penalti'"),
        ({"models": ["ridge"], "sweep": {"ridge.penalty": [1], "penalty": [2]}}, "both set 'penalty'"),
        ({"models": ["ridge"], "sweep": {"penalty": {"low": 1, "high": 9}}}, "takes only lists"),
        ({"models": {"ridge": {"search": {"space": {"penalti": [1]}}}}}, "search.space.penalti: .*'penalty'"),
        ({"models": {"ridge": {"search": {"space": {"penalty": {"low": -1, "high": 1}}}}}}, "greater than 0"),
        ({"models": {"ridge": {"search": {"space": {"penalty": {"low": 2, "high": 1}}}}}}, "high=1 must be"),
        ({"models": {"ridge": {"search": {"space": {"penalty": {"low": 1, "hihg": 2}}}}}}, "is 'high'"),
        ({"models": {"ridge": {"search": {"space": {"penalty": [1]}}}}, "validation_share": 0}, "validation"),
        ({"metrics": ["f1"]}, "metrics: 'f1' suits no target"),
        ({"record": ["weights"]}, "'weights' requires a model of kind 'network'"),
        ({"record": ["weights"], "models": {"network": {"ensemble": 4}}}, "model 'network' has ensemble=4"),
        ({"record": ["weights"], "models": {"network": {"tune": [{"inputs": "ranks"}]}}}, "inputs='ranks'"),
        ({"record": ["mistakes"]}, "'mistakes' requires labelled images, which data set 'boston' lacks"),
        ({"record": ["confusion"]}, "'confusion' requires a classification target"),
        ({"record": ["effects"], "dataset": "digits"}, "'effects' requires a regression target"),
        ({"figures": ["mistakes"]}, "figures: 'mistakes' requires the tables"),
        ({"figures": ["learning_curves"]}, "figures: 'learning_curves' requires a model of kind 'network'"),
        ({"figures": ["tuning"]}, "figures: 'tuning' requires a model with `tune` or `search`"),
        (
            {"record": ["effects"], "figures": ["effects"], "dataset": "boston"},
            "'effects' requires a data set with a known",
        ),
        (
            {
                "record": ["weights"],
                "figures": ["weight_images"],
                "dataset": "boston",
                "models": {"network": {"hidden": [4]}},
            },
            "'weight_images' requires images",
        ),
        ({"figures": ["margin"]}, "figures: 'margin' requires at least 2 models"),
    ],
)
def test_an_unsuitable_study_is_rejected_while_planning(keys, message):
    with pytest.raises(InputError, match=message):
        list_configurations(**keys)


def test_a_model_without_kind_is_what_its_name_or_keys_say():
    models = {
        "mine": {"hidden": [3]},
        "tuned": {"tune": [{"hidden": [3]}, {"hidden": [4]}]},
        "ensemble": {"ensemble": 5, "hidden": [3]},
        "boston_network": {},
        "ridge": {},
    }
    references = [each.spec.model for each in list_configurations(models=models)]
    assert [each.kind for each in references] == [*["network"] * 4, "ridge"]
    assert references[3].candidates[""]["optimizer"] == "rprop"
    with pytest.raises(InputError, match=r"models\.random_forest: "):
        load_config({"models": {"random_forest": {}}}, BUILT_IN)


@pytest.mark.parametrize(
    "sweep", [{"small.learning_rate": [0.5, 1]}, {"network": {"learning_rate": [0.5, 1]}}]
)
def test_a_qualified_key_leaves_other_models_unchanged(sweep):
    models = {"small": {"hidden": [2]}, "boosting": {}}
    assert list_candidate_values("learning_rate", models=models, sweep=sweep) == [[0.5], [1], [0.1]]


def test_a_sweep_reaches_the_parameters_of_an_estimator():
    models = {"forest": FOREST | {"params": {"max_depth": 1, "bootstrap": False}}}
    configurations = list_configurations(
        models=models, sweep={"max_depth": [2], "forest.n_estimators": [5, 6]}
    )
    assert configurations[1].labels.items() >= {"max_depth": 2, "forest.n_estimators": 6}.items()
    expected = {"max_depth": 2, "bootstrap": False, "n_estimators": 6}
    assert configurations[1].spec.model.candidates[""]["params"] == expected


def test_strings_in_overriding_parameters_become_numbers():
    params = {"n_estimators": "3", "ccp_alpha": "1e-3", "bootstrap": "false", "criterion": "poisson"}
    expected = {"n_estimators": 3, "ccp_alpha": 0.001, "bootstrap": False, "criterion": "poisson"}
    assert list_candidate_values("params", models={"forest": FOREST | {"params": params}}) == [[expected]]


def test_resources_reach_the_configuration_and_not_its_spec():
    resources = {"threads": 4, "mem_mb": 8000, "gpu": 1}
    plain, large = list_configurations(models={"plain": FOREST, "large": FOREST | {"resources": resources}})
    assert large.resources.model_dump() == resources and large.isolated and large.spec == plain.spec


def test_a_key_that_is_set_or_swept_is_not_overridden_by_tuning():
    assert list_candidate_values("penalty", models=["ridge"]) == [[0.3, 5, 100]]
    assert list_candidate_values("penalty", models=["ridge"], sweep={"penalty": [1, 1000]}) == [[1], [1000]]
    assert list_candidate_values("penalty", models={"stiff": {"like": "ridge", "penalty": 7}}) == [[7]]
    decayed = {"network": {"like": "plain_network", "weight_decay": 0.5}}
    assert list_candidate_values("weight_decay", models=decayed) == [[0.5, 0.5, 0.5]]
    assert list_candidate_values("inputs", models=decayed) == [["robust", "ranks", "ranks"]]
    searched = {"ridge": {"search": {"space": {"penalty": [1, 2]}}}}
    assert list_configurations(models=searched, sweep={"penalty": [3]})[0].spec.model.search is None


@pytest.mark.parametrize("preset", ["quick", "default", "full"])
def test_every_preset_expands(preset):
    configurations = load_config({"preset": preset}, BUILT_IN).configurations
    assert configurations.keys() == BUILT_IN["studies"].keys() and all(configurations.values())


def test_strings_from_the_command_line_equal_typed_values():
    typed, strings = (
        override_digits(
            repeats=convert(3),
            stratify=convert(True),
            models={"network": {"learning_rate": convert(0.001)}},
            sweep={"width": [convert(2)]},
        )
        for convert in (lambda value: value, str)
    )
    assert (
        load_config(strings, BUILT_IN).configurations["digits"]
        == load_config(typed, BUILT_IN).configurations["digits"]
    )


def test_an_override_takes_precedence_over_the_preset():
    config = load_config({"preset": "quick"} | override_digits(repeats=7), BUILT_IN)
    assert config.studies["digits"].repeats == 7
    assert config.studies["boston"].repeats < BUILT_IN["studies"]["boston"]["repeats"]


def test_an_override_changes_one_key_of_a_named_model_in_one_study():
    config = load_config({"studies": {"mnist": {"models": {"network": {"epochs": 2}}}}}, BUILT_IN)
    assert (get_first_model(config, "mnist").epochs, get_first_model(config, "mnist").hidden) == (2, (16, 16))
    assert get_first_model(config, "valleys").epochs == 30


def test_null_removes_a_study_a_model_or_a_sweep():
    studies = {"mnist": None, "scaling": {"models": {"linear": None}, "sweep": {"scaling": None}}}
    config = load_config({"studies": studies}, BUILT_IN)
    assert "mnist" not in config.studies and len(config.configurations["scaling"]) == 1


def test_yaml_is_parsed_as_version_1_2(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("rate: 1e-3\ntarget: NO\n")
    assert read_yaml(path) == {"rate": 0.001, "target": "NO"}
    for invalid in ("a: 1\na: 2\n", "a: [1\n"):
        path.write_text(invalid)
        with pytest.raises(InputError, match="line"):
            read_yaml(path)


def test_a_single_column_needs_no_list_even_if_its_name_is_a_number():
    block = {"path": "own.csv", "drop": 2020, "categorical": 2021}
    dataset = load_config({"datasets": {"own": block}}, BUILT_IN).catalog.datasets["own"]
    assert (dataset.drop, dataset.categorical) == (("2020",), ("2021",))


def test_an_error_escapes_control_characters_and_keeps_its_lines():
    assert str(InputError("no \x1b[2J\nhere")) == "no \\x1b[2J\nhere"


def test_the_reference_lists_every_registered_component():
    reference = update_reference(MARKER)
    names = {"spread", "weights", "rmsle"}
    for registry, attribute in ((METRICS, "compute"), (DIAGNOSTICS, "record"), (FIGURES, "draw")):
        names |= {
            name
            for name, each in registry.items()
            if getattr(each, attribute).__module__.startswith("seedbed.")
        }
    assert [name for name in names if f"\n| `{name}` |" not in reference] == []


def test_the_reference_in_the_docs_is_up_to_date():
    page = (layout.BUNDLE / "docs" / "config.md").read_text()
    assert update_reference(page) == page, "run: make docs"
