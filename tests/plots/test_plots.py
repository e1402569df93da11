"""Every plot renders in Bokeh and exports without it, and draws the numbers that it was given."""

import warnings
import xml.etree.ElementTree as ET

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from bokeh.embed import components
from bokeh.util.paths import static_path
from browser import Figure, offline_page
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

import omicsbnp as ob
from omicsbnp import clinical, plots
from omicsbnp.partitions import Clustering
from omicsbnp.plots import marks, theme
from omicsbnp.plots.annotations import categorised
from omicsbnp.plots.blocks import BlockView
from omicsbnp.plots.frames import arrange, frame
from omicsbnp.selection import cross_validate

SHORT = {"chains": 2, "warmup": 20, "draws": 40, "progress": False}
AWKWARD = "<b>$x^$ {0}</script>"


@pytest.fixture(scope="module")
def raw():
    demo = ob.simulate.demo_cohort(samples=60)
    platforms = {name: table.iloc[:, :60] for name, table in demo.platforms.items()}
    return ob.Cohort(platforms, demo.clinical.assign(**{AWKWARD: AWKWARD + demo.clinical["sex"].astype(str)}))


@pytest.fixture(scope="module")
def twl(raw):
    return ob.TWL().fit(raw, **SHORT)


@pytest.fixture(scope="module")
def bic(raw):
    return ob.Bicluster(probe_warmup=10, probe_draws=10).fit(raw, **SHORT)


@pytest.fixture(scope="module")
def gallery(raw, twl, bic):
    sel = ob.Selection().fit(bic, **SHORT)
    labels, table, scores = bic.labels(min_size=1), raw.clinical, twl.sample_correspondence()
    strips = table[[AWKWARD, "age"]]
    return {
        "associations": lambda: plots.associations(clinical.associations(labels, strips, min_size=2)),
        "bicluster": lambda: plots.bicluster(bic, "mirna", strips),
        "cluster_flow": lambda: plots.cluster_flow({"mirna": twl.labels("mirna"), AWKWARD: table[AWKWARD]}),
        "consensus": lambda: plots.consensus(ob.stability(ob.TWL(), raw, replicates=2, **SHORT), "mirna"),
        "correspondence_bars": lambda: plots.correspondence_bars(scores, table[AWKWARD], top=10),
        "correspondence_table": lambda: plots.correspondence_table(twl),
        "coverage": lambda: plots.coverage(raw),
        "cross_validation": lambda: plots.cross_validation(
            cross_validate(raw, clustering=None, folds=2, **SHORT)
        ),
        "effect_curve": lambda: plots.effect_curve(sel.effect_curve(sel.inclusion().index[0])),
        "enrichment": lambda: plots.enrichment(clinical.enrichment(scores, strips, top=15)),
        "inclusion": lambda: plots.inclusion(sel),
        "kept_features": lambda: plots.kept_features(raw, ob.prepare(raw, max_features=20), "mirna"),
        "latent_matrix": lambda: plots.latent_matrix(bic.latent_matrix("mirna"), title=AWKWARD),
        "markers": lambda: plots.markers(clinical.markers(table["sex"], twl.cohort)),
        "matching": lambda: plots.matching(clinical.matching_table(labels, table[AWKWARD])),
        "membership": lambda: plots.membership(bic.predict_proba(raw.subset(raw.samples[:8]))),
        "predicted_survival": lambda: plots.predicted_survival(sel.survival_curves()),
        "similarity": lambda: plots.similarity(twl.clustering("mirna"), strips, movable=True),
        "survival": lambda: plots.survival(clinical.survival_by_group(table[AWKWARD], table)),
        "sweep": lambda: plots.sweep(ob.sweep(ob.TWL(), raw, values=[0.5, 1], **SHORT), "mirna"),
        "traces": lambda: plots.traces(twl),
    }


def frames(plot):
    return list(plot) if isinstance(plot, hv.Layout) else [plot]


def layers(plot, kind):
    return [layer for each in frames(plot) for layer in each if type(layer) is kind]


def option(overlay, name):
    return overlay.opts.get(backend="bokeh").kwargs[name]


def noisy_clustering(samples, draws=30):
    rng = np.random.default_rng(0)
    groups = rng.integers(5, size=samples)
    labels = np.where(
        rng.random((1, draws, samples)) < 0.7, groups, rng.integers(9, size=(1, draws, samples))
    )
    return Clustering("noisy", pd.Index([f"s{i}" for i in range(samples)]), labels.astype(np.int8), {})


@pytest.mark.parametrize(
    "name", sorted(set(plots.__all__) - {"annotation_columns", "extension", "group_colours", "save"})
)
def test_each_plot_renders_and_exports(gallery, name, tmp_path, caplog):
    plot = gallery[name]()
    hv.render(plot, backend="bokeh")
    plots.save(plot, tmp_path / "plot.svg")
    words = "".join(ET.parse(tmp_path / "plot.svg").getroot().itertext())
    assert option(frames(plot)[0], "title").format() in words
    assert option(frames(plot)[-1], "xlabel") in words
    assert not caplog.records


def test_png_has_the_subtypes_in_their_colours(twl, tmp_path):
    plots.save(plots.similarity(twl.clustering("expression"), k=2), tmp_path / "plot.PNG", scale=1)
    pixels = {
        "#" + bytes(rgb).hex().upper()
        for rgb in (imread(tmp_path / "plot.PNG")[::3, ::3, :3] * 255).round().astype(np.uint8).reshape(-1, 3)
    }
    assert set(theme.SUBTYPE_COLOURS[:2]) <= pixels
    assert theme.SUBTYPE_COLOURS[2] not in pixels


def test_save_refuses_other_formats_and_objects(raw, tmp_path):
    with pytest.raises(ob.InputError, match=r"\.svg"):
        plots.save(plots.coverage(raw), tmp_path / "plot.docx")
    with pytest.raises(ob.InputError, match=r"holoviews\.save"):
        plots.save(hv.Curve([1, 2]), tmp_path / "plot.png")


def test_a_subtype_keeps_its_colour_whichever_others_are_there():
    assert plots.group_colours(["3", "unassigned"]) == {
        "3": plots.group_colours("123")["3"],
        "unassigned": theme.GREY,
    }


@given(
    st.lists(st.none() | st.floats(-1e6, 1e6), min_size=1)
    | st.lists(st.none() | st.text(max_size=3), min_size=1)
)
def test_every_clinical_value_gets_a_colour_that_a_subset_shares(values):
    column = pd.Series(values, [f"s{i}" for i in range(len(values))])
    classes, colours = categorised(column, column.index)
    assert set(classes) == set(colours)
    assert categorised(column, column.index[::2])[1].items() <= colours.items()


def test_similarity_is_in_the_order_of_the_tree_and_thinned():
    clustering = noisy_clustering(90)
    order = clustering.tree("average").order
    [whole] = layers(plots.similarity(clustering, linkage="average"), hv.Image)
    np.testing.assert_allclose(whole.data / 200, clustering.similarity().iloc[order, order], atol=0.003)
    [thinned] = layers(plots.similarity(clustering, linkage="average", max_size=30), hv.Image)
    np.testing.assert_array_equal(thinned.data, whole.data[1::3, 1::3])
    assert thinned.bounds.lbrt() == (0, 0, 90, 90)


def test_survival_draws_the_steps_and_the_numbers_at_risk():
    table = pd.DataFrame({"time": [1, 2, 3, 4], "event": [1, 0, 1, 0]}, list("abcd"))
    plot = plots.survival(clinical.survival_by_group(pd.Series("1", table.index), table))
    [curve] = layers(plot, hv.Contours)[0].data
    assert np.interp([0.5, 1.5, 3.5], curve["x"], curve["y"]).tolist() == [1, 0.75, 0.375]
    assert layers(plot, hv.Points)[0].array(["x", "y"]).tolist() == [[2, 0.75], [4, 0.375]]
    assert list(layers(plot, hv.Labels)[0]["text"][:5]) == ["4", "4", "3", "2", "1"]


def test_of_too_many_groups_only_the_largest_have_colours_and_none_is_shared():
    labels = pd.Series(np.repeat(np.arange(1, 15), np.arange(20, 6, -1))).astype(str)
    table = pd.DataFrame({"time": labels.index + 1, "event": 1})
    curves = layers(plots.survival(clinical.survival_by_group(labels, table)), hv.Contours)[0].data
    colours = [curve["colour"] for curve in curves]
    assert colours[6:] == list(theme.SUBTYPE_COLOURS[:8])
    assert set(colours[:6]).isdisjoint(theme.SUBTYPE_COLOURS)


def test_censor_marks_that_would_merge_are_drawn_once_and_a_lone_one_stays():
    table = pd.DataFrame({"time": [*np.linspace(1, 100, 3000), 1000], "event": np.arange(3001) == 0})
    [crosses] = layers(
        plots.survival(clinical.survival_by_group(pd.Series("1", table.index), table)), hv.Points
    )
    assert 20 < len(crosses) < 70
    assert crosses["x"][-1] == 1000


def test_each_groups_markers_are_bars_in_proportion_beside_their_names():
    effects = {"a": 1.0, "b": -2.0, "c": 0.5, "d": 4.0}
    table = pd.DataFrame({"group": list("1112"), "platform": "p", "feature": list(effects)})
    plot = plots.markers(table.assign(effect=effects.values()), most=2, columns=1)
    [bars], (titles, names, _) = layers(plot, hv.Rectangles), layers(plot, hv.Labels)
    zero = layers(plot, hv.Segments)[0]["x0"][0]
    drawn = dict(zip(names["text"], bars["x0"] + bars["x1"] - 2 * zero, strict=True))
    assert drawn == pytest.approx({name: effects[name] * drawn["a"] for name in "abd"})
    assert names["y"] == pytest.approx((bars["y0"] + bars["y1"]) / 2)
    heights = dict(zip([*titles["text"], *names["text"]], [*titles["y"], *names["y"]], strict=True))
    assert sorted(heights, key=heights.get, reverse=True) == ["Subtype 1", "b", "a", "Subtype 2", "d"]


def test_an_exported_mark_lies_at_its_tick_and_every_word_is_on_the_page(tmp_path):
    layout = arrange(
        [
            frame(
                [marks.texts(x, 0.6, f"at {x}"), marks.key({"A heading": {"a value": theme.INK}})],
                size=(300, 150),
                xlim=(0, 4000),
                ylim=(0, 1),
                title="A title",
                ylabel="A label",
            )
            for x in (1000, 3000)
        ],
        columns=1,
    )
    plots.save(layout, tmp_path / "plot.svg")
    page = ET.parse(tmp_path / "plot.svg").getroot()
    words = [(each.text, float(each.get("x")), float(each.get("y"))) for each in page.findall(".//{*}text")]
    first, last = ({text: (x, y) for text, x, y in order} for order in (words[::-1], words))
    assert first["at 1000"] == pytest.approx((first["1,000"][0], first["0.6"][1]), abs=1)
    assert last["at 3000"] == pytest.approx((last["3,000"][0], last["0.6"][1]), abs=1)
    assert first["a value"][1] < last["A title"][1] - theme.TITLE_SIZE
    _, _, width, height = map(float, page.get("viewBox").split())
    assert all(0 < x < width and 0 < y < height for _, x, y in words)
    plots.save(layout, tmp_path / "plot.pdf")
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")


def test_ribbons_are_as_thick_as_their_counts():
    first, second = pd.Series(list("11122"), list("abcde")), pd.Series(list("1222"), list("abcd"))
    [ribbons] = layers(plots.cluster_flow({"a": first, "b": second}), hv.Polygons)
    assert [round(float(np.ptp(each["y"][each["x"] == each["x"].min()]))) for each in ribbons.data] == [
        1,
        2,
        1,
    ]


def test_a_point_of_the_bicluster_heatmap_names_its_block(bic):
    labels, probes = bic.labels(), bic.probe_labels("expression")
    view = BlockView(bic, "expression", labels, None, max_patients=20, max_probes=20)
    assert view.block_at(0.5, len(probes) - 0.5) == ("1", "1")
    assert view.block_at(59.5, 0.5) == (labels.cat.categories[-1], probes.cat.categories[-1])
    assert view.block_at(61, 1) is None
    assert option(view.matrix(), "xlabel").startswith("60 patients (20 drawn)")


def test_one_platform_one_cluster_and_nobody_assigned_still_draw(raw, bic, tmp_path):
    fit = ob.TWL(n_clusters=1).fit(raw.subset(platforms=["mirna"]), **SHORT)
    nobody = fit.labels(min_size=100)
    with warnings.catch_warnings(action="error"):
        for plot in (
            plots.similarity(fit.clustering(), min_size=100),
            plots.correspondence_bars(fit.sample_correspondence()),
            plots.correspondence_table(fit),
            plots.markers(clinical.markers(fit.labels(), fit.cohort)),
            plots.latent_matrix(bic.latent_matrix("mirna", min_size=100)),
            plots.survival(clinical.survival_by_group(nobody, raw.clinical)),
        ):
            plots.save(plot, tmp_path / "plot.svg")
            assert hv.render(plot, backend="bokeh")


def test_cut_moved_in_a_saved_page_agrees_with_python(tmp_path):
    clustering, options = noisy_clustering(200), {"linkage": "average", "min_size": 3, "keep": 6}
    strips = pd.DataFrame({AWKWARD: AWKWARD}, clustering.samples)
    plot = plots.similarity(clustering, strips, movable=True, height=1, **options)
    script, place = components(hv.render(plot, backend="bokeh"))
    library = (static_path() / "js" / "bokeh.min.js").as_uri()
    page = f'<meta charset="utf-8"><script src="{library}"></script>{place}{script}'
    (tmp_path / "page.html").write_text(page, "utf-8")
    with offline_page() as visit:
        visit.page.goto((tmp_path / "page.html").as_uri())
        tree = Figure(visit.page, "Cut at")
        for aim in (0.15, 0.3, 0.42, 0.5, 1.0):
            tree.drag((50, 0.7), (50, aim))
            height = tree.wait_until(f"Math.abs(data.at(-3).y0[0] - {aim}) < 0.012 && data.at(-3).y0[0]")
            expected = frames(plots.similarity(clustering, height=height, **options))[0]
            [strip] = layers(expected, hv.Rectangles)
            assert tree.read("title") == option(expected, "title")
            assert tree.read("data.at(-2).right") == strip["x1"][:-1].tolist()
            assert tree.read("data.at(-2).fill_color") == strip["colour"][:-1].tolist()
        x, y = tree.pixel(0.5, 0)
        visit.page.mouse.move(x, y + 150, steps=2)
        first = clustering.samples[clustering.tree("average").order[0]]
        visit.page.get_by_text(first, exact=True).wait_for()
    assert visit.errors == visit.outside_requests == []
