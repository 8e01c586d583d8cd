"""The `starcast` command."""

import logging
from typing import Any

import click

from model_store.errors import StoreError
from producers.errors import InputError
from worker.cli import config, demo, evaluate, live, monitoring, online, replay, upkeep


class _Starcast(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, StoreError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Starcast, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="starcast")
@click.pass_context
def main(context: click.Context) -> None:
    """Predict each review's rating, and learn from its star when that arrives."""
    when = "%(asctime)s " * (context.invoked_subcommand in ("run", "serve", "encode"))
    logging.basicConfig(level=logging.INFO, format=f"{when}%(levelname)s %(message)s")
    # kafka-python logs every retry. What matters of that comes back as an error of ours.
    logging.getLogger("kafka").propagate = False


for command in (
    *(demo.demo, replay.replay, evaluate.evaluate),
    *(live.run, live.seek, online.publish, online.encode),
    *(monitoring.status, monitoring.serve, monitoring.predict),
    *(upkeep.export, upkeep.import_, upkeep.forget),
):
    main.add_command(config.option(command))
