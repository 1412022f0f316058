"""Train what search knows: `python examples/train_search.py --data FOLDER`. It replaces the bundled files."""

import argparse
from pathlib import Path

import crskit
from crskit.apps.reporting import reporting
from crskit.checkpoint.formats import CATALOG_ONLY_BLEND
from crskit.datasets.goods import load_goods
from crskit.datasets.shops import TRAINING_SHOPS, load_shop
from crskit.index.index import Index
from crskit.training.search_training import train_knowledge, train_weights

ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="Folder with search/ and shops/; see docs/search.md")
    parser.add_argument("--only-weights", action="store_true", help="Keep what it knows of words and goods")
    args = parser.parse_args()
    goods = load_goods(ROOT / "corpus" / "goods", ROOT / "corpus" / "goods" / "needs")
    if not args.only_weights:
        print(crskit.format_report(train_knowledge(goods, ROOT / "corpus", args.data / "search")))
    shops = (load_shop(name, ROOT / "benchmarks" / "talks", args.data) for name in TRAINING_SHOPS)
    assistants = ((crskit.Assistant(Index.build(catalog), CATALOG_ONLY_BLEND), talks) for catalog, talks in shops)
    print(train_weights(assistants, goods))


if __name__ == "__main__":
    with reporting():
        main()
