"""A user's function, and a user's table."""

from concurrent.futures import ThreadPoolExecutor
from time import sleep
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import undula
from undula import UndulaError
from undula.arrays import batch_of_one
from undula.features.registry import parse_feature
from undula.simulation.settings import Settings

K = np.geomspace(0.5, 40, 30)
POINTS = {"k_cut": np.array([5.0, 10, 20, 30, 50]), "depth": np.linspace(0.1, 0.9, 5)}
EXPECTED = 1 - POINTS["depth"][:, None] / (1 + (POINTS["k_cut"][:, None] / K) ** 2)
BODIES = {
    "numpy": "return 1 - depth / (1 + (k_cut / k_hmpc) ** 2)",
    "jax": "import jax.numpy as jnp; return 1 - depth / (1 + jnp.square(k_cut / k_hmpc))",
    "scalar": "return 1 - (depth if depth > 0 else 0) / (1 + (float(k_cut) / k_hmpc) ** 2)",
    "mixing": "return 1 - np.max(depth) / (1 + (k_cut / k_hmpc) ** 2)",
}


def function(folder, body, arguments="k_hmpc, k_cut, depth=0.5", returns="transfer"):
    head = "import numpy as np\n" + "import jax\n" * ("jax" in body)
    (folder / "my model.py").write_text(f"{head}def mine({arguments}):\n    {body}\n")
    return {"model": f"{folder / 'my model.py'}:mine", "returns": returns}


@pytest.mark.parametrize("style", BODIES)
def test_any_style_of_function_gives_the_same_in_double_precision(tmp_path, style):
    feature = parse_feature(function(tmp_path, BODIES[style]))
    np.testing.assert_allclose(feature.transfer(K, POINTS), EXPECTED, rtol=1e-12)


def test_a_branch_that_only_a_later_batch_takes_does_not_mix_its_points():
    def mine(k_hmpc, depth):
        return k_hmpc * (0 if np.any(depth > 0.95) else depth)

    feature = parse_feature({"model": mine, "returns": "transfer"})
    for last in (0.5, 0.99):
        depth = np.array([0.1, 0.2, 0.3, 0.4, last])
        assert feature.transfer(K, {"depth": depth})[:4] == pytest.approx(np.outer(depth[:4], K))


def test_a_function_that_keeps_a_state_is_safe_on_threads():
    solver = SimpleNamespace()

    def mine(k_hmpc, depth):
        solver.depth = float(depth)
        sleep(1e-3)
        return solver.depth + 0 * k_hmpc

    feature = parse_feature({"model": mine, "returns": "transfer"})
    depths = np.arange(16.0).reshape(2, 8)
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda x: feature.transfer(K, {"depth": x})[:, 0], depths))
    np.testing.assert_array_equal(found, depths)


def test_the_first_arguments_name_sets_the_units():
    def mine(k_mpc, slope):
        return slope * k_mpc

    point = batch_of_one({"slope": 2})
    late = parse_feature({"model": mine, "returns": "power_ratio"})
    assert late.power_ratio(K, point)[0] == pytest.approx(2 * 0.6736 * K)
    early = parse_feature({"model": mine, "returns": "primordial_change"})
    assert early.power_change(K, point)[0] == pytest.approx(2 * K)


def test_a_function_is_known_by_the_values_that_it_names():
    def checksum(power, table):
        def helper(k):
            return np.interp(k, [0, 100], table)

        def model(k_hmpc):
            return helper(k_hmpc) ** power

        return parse_feature({"model": model, "returns": "transfer"}).checksums()

    first = checksum(2, np.ones(2))
    assert first == checksum(2, np.ones(2))
    assert checksum(3, np.ones(2)) != first != checksum(2, np.array([1, 1 + 1e-12]))


def test_a_function_is_known_by_the_objects_that_it_names():
    def checksum(last):
        curve = CubicSpline([0, 50, 100], [1, 1, last])
        return parse_feature({"model": lambda k_hmpc: curve(k_hmpc), "returns": "transfer"})

    assert checksum(1).checksums() == checksum(1).checksums() != checksum(0.5).checksums()


def test_an_edited_file_is_another_simulation(tmp_path):
    def key(body):
        return Settings.parse({"feature": function(tmp_path, body) | {"k_cut": 9}}).key

    assert key(BODIES["numpy"]) == key(BODIES["numpy"]) != key("return 0 * k_hmpc + 1")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"body": "return k", "arguments": "k, k_cut, depth"}, "k_hmpc or k_mpc"),
        ({"body": "return 1", "returns": None}, "returns must say"),
        ({"body": "return np.log(k_hmpc - k_cut)"}, "not finite at k = 0.5, k_cut = 5"),
        ({"body": "return k_hmpc[:3]"}, "a number for each k"),
        ({"body": "return -k_hmpc", "returns": "power_ratio"}, "negative power"),
        ({"body": "return ("}, "cannot run .*SyntaxError"),
        ({"body": "return 1", "arguments": "k_hmpc, *more"}, "must be one number"),
    ],
)
def test_a_faulty_function_is_named(tmp_path, keys, message):
    with pytest.raises(UndulaError, match=message):
        parse_feature(function(tmp_path, **keys)).transfer(K, POINTS)


DAO = {"f": 0.3, "k_peak": 3.0, "A": 0.8, "k_damp": 12.0}


def dao_ratio(k_hmpc):
    form = parse_feature({"model": "dao", "free_damping": True})
    return form.power_ratio(k_hmpc, batch_of_one(DAO))[0]


def spectrum(k):
    return 1e6 * k / (1 + (k / 0.02) ** 3.5)


def save(path, *columns, header=""):
    np.savetxt(path, np.transpose(columns), header=header)
    return path


@pytest.fixture
def tables(tmp_path):
    k, sparse = np.geomspace(1e-3, 100, 1500), np.geomspace(1e-3, 100, 60)
    head, power = (
        "P(k) at redshift z=4.2\n   1:k (h/Mpc)    2:P (Mpc/h)^3",
        spectrum(k) * dao_ratio(k),
    )
    wide = "k/h CDM total"
    return {
        "class": {
            "file": save(tmp_path / "a", k, power, header=head),
            "reference": save(tmp_path / "b", sparse, spectrum(sparse), header=head),
        },
        "ratio": {"file": save(tmp_path / "c", k[::-1] * 0.6736, dao_ratio(k)[::-1])}
        | {"k_units": "1/Mpc"},
        "camb": {
            "file": save(tmp_path / "d", k, k, -np.sqrt(power), header=wide),
            "reference": save(tmp_path / "e", k, k, np.sqrt(spectrum(k)), header=wide),
            "column": 3,
            "holds": "transfer",
        },
    }


@pytest.mark.parametrize("form", ["class", "ratio", "camb"])
def test_each_form_of_table_gives_the_ratio(tables, form):
    table = parse_feature({"model": "table", **tables[form]})
    table.check({})
    assert table.power_ratio(K, {})[0] == pytest.approx(dao_ratio(K), abs=0.003)


@pytest.mark.parametrize(
    ("form", "change", "message"),
    [
        ("ratio", {"k_units": None}, "does not state k's units"),
        ("class", {"k_units": "1/Mpc"}, "k_units is 1/Mpc, but"),
        ("class", {"reference": None}, "give ΛCDM's as `reference`"),
        ("camb", {"column": None}, "has 3 columns"),
        ("camb", {"holds": "power"}, "negative power"),
        ("ratio", {"file": "absent"}, "cannot read absent"),
    ],
)
def test_nothing_about_a_table_is_guessed(tables, form, change, message):
    with pytest.raises(UndulaError, match=message):
        parse_feature({"model": "table", **tables[form], **change}).power_ratio(K, {})


@pytest.mark.parametrize(
    ("k", "message"),
    [
        (np.geomspace(0.01, 10, 300), "too short: it spans 0.01 to 10 h/Mpc"),
        (np.geomspace(0.01, 100, 20), "too coarse: it has no row"),
        (np.geomspace(0.01, 100, 38), "too coarse for its own wiggles"),
    ],
)
def test_a_short_or_coarse_table_is_refused(tmp_path, k, message):
    file = save(tmp_path / "table", k, dao_ratio(k))
    with pytest.raises(UndulaError, match=message):
        parse_feature({"model": "table", "file": file, "k_units": "h/Mpc"}).check({})


def test_a_column_headed_as_a_transfer_function_is_not_taken_for_a_power(tmp_path):
    file = save(tmp_path / "table", K, 1 / (1 + K / 50), header="k [h/Mpc]  T(k)")
    with pytest.raises(UndulaError, match="holds: transfer"):
        parse_feature({"model": "table", "file": file}).check({})


def test_a_reference_at_another_redshift_is_refused(tmp_path):
    k = np.geomspace(1e-3, 100, 60)
    file, reference = (save(tmp_path / f"{z}", k, spectrum(k) / (1 + z) ** 2) for z in (5, 4.6))
    table = {"model": "table", "file": file, "reference": reference, "k_units": "h/Mpc"}
    with pytest.raises(UndulaError, match=r"0\.871 times its reference"):
        parse_feature(table).check({})


def test_k_is_found_by_its_heading_and_a_bad_first_row_is_not_lost(tmp_path):
    rows = [f"{ratio:.6f},{k:.6f}" for k, ratio in zip(K, dao_ratio(K), strict=True)]
    entry = {"model": "table", "file": tmp_path / "table"}
    entry["file"].write_text("\n".join(["ratio,k [h/Mpc]", *rows]))
    assert parse_feature(entry).power_ratio(K, {})[0] == pytest.approx(dao_ratio(K), abs=1e-4)
    entry["file"].write_text("\n".join(["ratio,k [h/Mpc]", "about 1.0,0.001", *rows]))
    with pytest.raises(UndulaError, match=r"line 2: 'about 1\.0' is not a number"):
        parse_feature(entry).check({})


def test_the_dao_form_is_recovered_from_a_table_and_a_wrong_form_is_refused(tables, tmp_path):
    assert undula.fit_dao(**tables["class"])["parameters"] == pytest.approx(DAO, rel=0.01)
    other = save(tmp_path / "other", K, 1 + np.sin(3 * np.log(K / K[0])) * 0.8)
    with pytest.raises(UndulaError, match="no DAO fits"):
        undula.fit_dao(other, k_units="h/Mpc")
