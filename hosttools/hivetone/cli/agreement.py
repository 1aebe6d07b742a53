"""A verification in words."""

from typing import TYPE_CHECKING

import click

from hivetone.cli.output import print_table

if TYPE_CHECKING:
    from hivetone.device.verifying import Verification


def verdict(result: "Verification") -> str:
    agreement = result.agreement
    counts = (
        f"{agreement.agreed} of {agreement.clips} clips agree, {agreement.borderline} borderline"
    )
    if result.skipped:
        counts += f"; {len(result.skipped)} files skipped"
    failed = [f"{name}: {problem}" for name, problem in result.checks.items() if problem]
    also = "".join(f" Also failed, {each}." for each in failed)
    for stage in agreement.stages:
        if not stage.passed:
            return f"FAILED at stage {stage.name}: {stage.problem}. {counts}.{also}"
    if not agreement.clips:
        return "FAILED: no clip was compared. Give audio that the model can use."
    if failed:
        return f"FAILED at {'; '.join(failed)}. {counts}."
    return f"PASSED: {counts}."


def print_verification(result: "Verification") -> None:
    pitch = f", with workers at {result.worker_hz:g} Hz" if result.worker_hz else ""
    click.echo(f"Model {result.model_id} on {result.port or 'the simulator'}{pitch}")
    if result.port:
        device = result.device
        click.echo(
            f"Board {device.board}, chip {device.sensor}, firmware {device.firmware} "
            f"from sources {result.source_hash}"
        )
    if result.agreement.clips:
        print_table(
            ["stage", "worst difference", "tolerance", "tables", "clips that fail"],
            (
                [
                    stage.name,
                    f"{stage.worst:.5f}",
                    stage.tolerance,
                    "match" if stage.tables_match else "DIFFER",
                    stage.failed_clips,
                ]
                for stage in result.agreement.stages
            ),
        )
    if result.instructions_per_clip is not None:
        click.echo(f"{result.instructions_per_clip:,} RV32IMC instructions for a second of audio.")
    use = result.use
    if use.cycles_per_clip is not None:
        click.echo(
            f"At most {use.cycles_per_clip:,} cycles, or {use.ms_per_clip:g} ms, for a second of "
            f"audio; {use.mean_cycles_per_clip:,} on average."
        )
    for name, free in (("stack", use.stack_free_bytes), ("heap", use.lowest_free_heap_bytes)):
        if free is not None:
            click.echo(f"At least {free:,} bytes of {name} stayed free.")
    click.echo("This did not test the microphone; `hivetone sensor mic-test` does.")
    click.echo(verdict(result))
