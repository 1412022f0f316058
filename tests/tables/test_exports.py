import json
from datetime import date

import pytest
from support import FILES

import crskit
from crskit.catalog.editing import hiding
from crskit.catalog.where import where_mask

EXPORTS = {
    "shopify": """\
Handle,Title,Body (HTML),Option1 Name,Option1 Value,Variant Inventory Qty,Variant Price,Variant Compare At Price,Cost per item,Status
tee,Plain Tee,<p>Soft &amp; light</p>,Color,Red,0,20.00,,6.66,active
tee,,,,Blue,3,18.00,20.00,6.66,
tee,,,,,,,,,
cap,Secret Cap,,Title,Default Title,1,9.00,,6.66,draft
""",
    "magento": """\
sku,product_type,name,description,product_online,visibility,price,special_price,is_in_stock,additional_attributes,configurable_variations
t-r,simple,Plain Tee-Red,,1,Not Visible Individually,20,,0,color=Red,
t-b,simple,Plain Tee-Blue,,1,Not Visible Individually,20,18,1,color=Blue,
tee,configurable,Plain Tee,<p>Soft &amp; light</p>,1,"Catalog, Search",,,1,"has_options=1,cost=6.66","sku=t-r,color=Red|sku=t-b,color=Blue"
cap,simple,Secret Cap,,2,"Catalog, Search",9,,1,,
""",
    "woocommerce": """\
ID,Type,SKU,Name,Published,Visibility in catalog,Description,In stock?,Sale price,Regular price,Date sale price ends,Parent,Attribute 1 name,Attribute 1 value(s),Meta: cost
tee,variable,t,Plain Tee,1,visible,<p>Soft &amp; light</p>,1,,,,,Color,"Red, Blue",6.66
2,variation,,Plain Tee - Red,1,visible,,0,1,20,2001-01-01,t,Color,Red,6.66
3,variation,,Plain Tee - Blue,1,visible,,1,18,20,,id:tee,Color,Blue,6.66
4,simple,c,Secret Cap,-1,visible,,1,,9,,,,,6.66
""",
}


@pytest.mark.parametrize("platform", EXPORTS)
def test_variants_are_of_one_product_and_nothing_private_comes_along(tmp_path, platform):
    (file := tmp_path / "export.csv").write_text(EXPORTS[platform])
    catalog = crskit.load_catalog(file)
    assert (catalog.ids, catalog.titles) == (["tee"], ["Plain Tee"])
    expected = {"color": ["Red", "Blue"], "price": 18, "on_sale": True, "in_stock": True, "description": "Soft & light"}
    (former,) = catalog.having_role("former_price")
    assert catalog.fields(0) == expected | {former: 20} and "6.66" not in json.dumps(catalog.to_dict())


def test_rows_with_a_parent_are_one_product():
    rows = [("a1", "a", "Tee", "red", "20 USD"), ("a2", "a", "Tee", "blue", "18 USD"), ("b", "", "Cap", "red", "9 USD")]
    catalog = crskit.load_catalog(
        [dict(zip(("id", "item_group_id", "title", "color", "price"), row, strict=True)) for row in rows]
    )
    assert catalog.ids == ["a", "b"] and catalog.fields(0) == {"color": ["red", "blue"], "price": 18}


@pytest.mark.parametrize(
    ("name", "count", "columns"),
    [
        ("luma-export.csv.gz", 147, {"price", "color", "size", "material", "category"}),
        ("shopify-export.csv", 99, {"price", "color", "brand"}),
        ("woocommerce-export.csv", 14, {"price", "color", "size"}),
        ("more/groceries.csv.gz", 3341, {"formatted_price", "category name"}),
        ("more/dogfood.json.gz", 1284, {"price", "brand"}),
        ("more/drills.csv.gz", 393, {"original_price"}),
        ("more/nike.csv.gz", 112, {"price", "sub_title", "in_stock"}),
        ("more/coffee.csv.gz", 2095, {"100g_usd", "description"}),
        ("cars-export.csv", 105, {"price", "horsepower", "make"}),
        ("goodbooks-export.csv.gz", 10_000, {"author", "year", "average_rating"}),
    ],
)
def test_real_exports(real_data, name, count, columns):
    catalog = crskit.load_catalog(real_data / "shops" / name)
    assert len(catalog) == count and columns <= catalog.fields(0).keys()


def read(name):
    catalog = crskit.load_catalog(FILES / name)
    return {item_id: catalog.fields(item) | {"title": catalog.titles[item]} for item_id, item in catalog.index.items()}


@pytest.mark.parametrize(
    ("name", "item_id", "expected"),
    [
        ("shopify-option-title.csv", "mug", {"title": "Clay Mug", "title option": ["Large"]}),
        ("shopify-option-amount.csv", "mug", {"price": 20, "price option": ["$25"]}),
        ("woo-attr-type.csv", "1", {"title": "Mug", "custom title": ["Dr", "Mr"]}),
        ("shopify-metafield-brand.csv", "mug", {"brand": ["Kiln"], "description": "A hand made Mug."}),
        ("shopify-two-metafields.csv", "mug", {"color": ["red"]}),
        ("shopify-two-metafields.csv", "bowl", {"color": ["blue"]}),
        ("woo-grouped-draft.csv", "7", {"price": 20}),
        ("magento.csv", "f", {"price": 160}),
        ("magento.csv", "i", {"price": 20}),
        ("google.tsv", "1", {"price": 25, "in_stock": True}),
        ("google.tsv", "2", {"price": 60, "in_stock": False}),
        ("google.tsv", "3", {"price": 60}),
        ("google.xml", "1", {"title": "Tee", "price": 20}),
        ("thousands-german.csv", "1", {"preis": 1299}),
        ("sizes-comma.csv", "1", {"size": ["38", "40"]}),
        ("sizes-children.csv", "1", {"size": ["104", "110", "116"]}),
        ("sizes-space.csv", "1", {"size": ["8", "9", "10"]}),
        ("feet.csv", "1", {"height": 70}),
        ("merged-cells.xlsx", "A3", {"category": ["Coats"], "price": 99}),
    ],
)
def test_files_that_were_misread(name, item_id, expected):
    assert read(name)[item_id].items() >= expected.items()


@pytest.mark.parametrize(
    ("name", "unsold", "secrets"),
    [
        ("shopify-new-no-options.csv", {"mug"}, []),
        ("woo-en-gb.csv", {"2"}, []),
        ("magento.csv", {"b", "d", "j"}, ["cost", "erp"]),
        ("google.tsv", set(), ["margin", "31", "auto", "4.99"]),
        ("merged-cells.xlsx", {"A4"}, ["paid"]),
    ],
)
def test_what_a_shop_does_not_show_is_left_out(name, unsold, secrets):
    items = read(name)
    assert items and not unsold & items.keys() and not [word for word in secrets if word in json.dumps(items)]


@pytest.mark.parametrize(
    ("name", "message"),
    [("woo-de.csv", "language to English"), ("merged-header.xlsx", "two rows"), ("formula.xlsx", "D2 holds a formula")],
)
def test_a_file_that_cannot_be_read_rightly_names_the_cause(name, message):
    with pytest.raises(crskit.DataError, match=message):
        read(name)


def test_a_sale_whose_dates_could_be_either_way_round_is_on_only_if_it_is_under_both(monkeypatch):
    monkeypatch.setattr("crskit.tables.selling.date", type("Date", (), {"today": lambda: date(2027, 2, 1)}))
    assert [read("magento.csv")[sku]["price"] for sku in ("g", "h", "h2")] == [20, 20, 20]
    monkeypatch.setattr("crskit.tables.selling.date", type("Date", (), {"today": lambda: date(2027, 1, 1)}))
    assert read("magento.csv")["h"]["price"] == 10


def test_an_exact_name_or_value_wins():
    catalog = crskit.load_catalog(FILES / "near-names.csv")
    assert [
        where_mask(catalog, where).nonzero()[0].tolist() for where in ({"rating": {"gte": 4.5}}, {"energy": "A+"})
    ] == [[0], [0]]
    assert set(hiding(catalog, ["rating"]).fields(0)) == {"ratings", "energy"}
    sizes = crskit.Catalog(list("abcd"), list("ABCD"), {"size": [["10.5"], ["105"], ["A-"], ["A"]]})
    assert [where_mask(sizes, {"size": value}).nonzero()[0].tolist() for value in ("10.5", "a")] == [[0], [3]]
    with pytest.raises(crskit.InputError, match="could be"):
        where_mask(sizes, {"size": "(A)"})
