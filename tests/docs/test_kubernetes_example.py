"""The Kubernetes example, as far as it runs without Kubernetes."""

import yaml

from harness.provision import ROOT
from support.connectors import new_cluster
from support.manual import parse_settings


def test_its_worker_file_runs_and_its_probes_pass(culvert):
    config, deployment, _ = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    settings = parse_settings(config["data"]["worker.properties"])
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    assert settings.pop("listeners") == f"http://:{container['ports'][0]['containerPort']}"
    worker = culvert.serve(settings=settings | new_cluster() | {"bootstrap.servers": culvert.bootstrap})
    paths = [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "readiness", "liveness")]
    assert [worker.api.call("GET", path).status for path in paths] == [200] * 3
    assert "unknown key" not in worker.log()
    assert worker.stop() == 0
