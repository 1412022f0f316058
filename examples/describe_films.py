"""Give a reduced ReDial model recent films, search vectors and its blend: the bundled recipe's second step.

python examples/describe_films.py --model outputs/apcr --films FOLDER [--data FOLDER]

It changes the model in place. Follow it with `crskit evaluate --model outputs/apcr --update-card`.
"""

import argparse
from pathlib import Path

import crskit
from crskit.apps.reporting import reporting
from crskit.catalog.editing import with_facts_from
from crskit.checkpoint.saving import holding, saving
from crskit.models.adapters import save_checkpoint
from crskit.training.apcr.blending import fit_blend
from crskit.training.apcr.film_descriptions import describe_films


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", required=True, help="A checkpoint's folder")
    parser.add_argument("--films", required=True, help="Folder with wikipedia/ and wikidata/; see docs/apcr.md")
    parser.add_argument("--data", help="Folder with ReDial and its facts; downloaded if not given")
    parser.add_argument("--notes", default=Path(__file__).parents[1] / "corpus" / "films", help="Notes on the films")
    args = parser.parse_args()
    with holding(args.model):
        model = crskit.APCRModel.from_pretrained(args.model)
        tokenizer = crskit.CRSTokenizer.from_pretrained(args.model)
        facts = crskit.load_redial_catalog(args.data)
        model, tokenizer = describe_films(model, tokenizer, facts, args.films, args.notes)
        validation = crskit.load_redial(args.data)["validation"].to_list()
        # Shared facts join in only once they are attached, and so are weighed then.
        with_facts = fit_blend(
            model, tokenizer.replace(catalog=with_facts_from(tokenizer.catalog, facts)), validation, facts.ids
        )
        model.config.blend = fit_blend(model, tokenizer, validation, facts.ids) | {
            "shared_facts": with_facts["shared_facts"]
        }
        with saving(args.model) as staging:
            save_checkpoint(model, tokenizer, staging)


if __name__ == "__main__":
    with reporting():
        main()
