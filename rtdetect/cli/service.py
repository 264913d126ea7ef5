"""run."""

import logging
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rtdetect.cli import options
from rtdetect.cli.watching import Sink, watch
from rtdetect.outputs.outlet import Outlet
from rtdetect.outputs.terminal import EventPrinter
from rtdetect.stream.child import stop_on_signals

log = logging.getLogger(__name__)


def run(
    path: Annotated[Path, Argument(metavar="CONFIG.toml")],
    check: Annotated[bool, Option("--check", help="Validate the file, and exit.")] = False,
    json: options.Json = False,
    port: options.Port = None,
    models: options.Models = None,
    cluster: options.ClusterAddress = None,
) -> None:
    """Watch many cameras as a service, with a journal, a page and MQTT."""
    from rtdetect.config.loading import load_service

    service = load_service(path, port=port, models=models)
    capture = replace(
        service.capture, cluster=options.checked_cluster(cluster, service.worker.models)
    )
    if check:
        names = ", ".join(source.name for source in service.capture.sources)
        print(f"{path} is valid. Cameras: {names}.")
        return
    stop = stop_on_signals()
    with ExitStack() as stack:
        outlet = stack.enter_context(closing(Outlet(stop)))
        sinks: list[Sink] = [EventPrinter(as_json=json, write=outlet.write)]
        if service.mqtt:
            from rtdetect.outputs.mqtt.bridge import MqttBridge

            bridge = MqttBridge(service.mqtt, service.activities, service.worker.journal)
            sinks.append(stack.enter_context(closing(bridge)))
        status = watch(
            capture, service.worker, sinks, stop, page_settings=service.page, service=True
        )
    raise typer.Exit(status)
