"""Arguments and options that several commands share."""

import click

from hivetone.cli.output import PATH


def _own_words(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    words: dict[str, str] = {}
    for pair in pairs:
        name, equals, label = pair.rpartition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=CLASS, such as Drohne=drone.")
        if words.setdefault(name, label) != label:
            raise click.BadParameter(f"{name!r} is both {words[name]} and {label}. Keep one.")
    return words


data_argument = click.argument("data", nargs=-1, required=True, type=PATH)
audio_argument = click.argument("audio", nargs=-1, required=True, type=PATH)

label_option = click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="NAME=CLASS",
    callback=_own_words,
    help="Read your own word as worker, drone, other, or unsure to leave it out. Repeatable.",
)

worker_hz_option = click.option(
    "--worker-hz",
    type=float,
    metavar="N",
    help="The workers' wingbeat in Hz.  [default: measured from the audio]",
)

clock_zone_option = click.option(
    "--clock-zone",
    metavar="ZONE",
    help="The zone of the recorder's clock, where its files give none.  [default: --timezone]",
)

group_by_option = click.option(
    "--group-by",
    metavar="COLUMN",
    help="Keep rows that share this column's value on one side of a split.  [default: group]",
)

tcp_port_option = click.option(
    "--tcp-port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]"
)
