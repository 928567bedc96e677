"""Prints a file for `promtool test rules`: each alert has series that fire it alone, and some that do not."""
import json
import pathlib

import yaml

RULES = pathlib.Path(__file__).resolve().parents[3] / "config" / "alerts.yaml"


def steady(value):
    return f"{value}+0x20"


def growing(each_minute):
    return f"0+{each_minute}x20"


def histogram(name, bound, within):
    """Of 100 samples a minute, `within` are up to the bound, and the others well past it."""
    return {f'{name}_bucket{{le="{le}"}}': growing(count)
            for le, count in ((bound, within), (bound * 5, 100), ("+Inf", 100))}


def desyncs(each_minute, matches):
    return {"lockstepd_desyncs_total": growing(each_minute),
            "lockstepd_matches_started_total": growing(matches)}


def filled(kind, count):
    return {f"lockstepd_{kind}": steady(count), f"lockstepd_max_{kind}": steady(100)}


def disk(free_mib, reserve_mib):
    return {"lockstepd_disk_free_bytes": steady(free_mib * 2**20),
            "lockstepd_disk_reserve_bytes": steady(reserve_mib * 2**20)}


def rejected(each_minute):
    return {f'lockstepd_datagrams_rejected_total{{reason="{reason}"}}': growing(each_minute)
            for reason in ("size", "cookie")}


def webhooks(failed, delivered):
    return {'lockstepd_webhooks_total{result="failed"}': growing(failed),
            'lockstepd_webhooks_total{result="delivered"}': growing(delivered)}


def one(name, firing, quiet):
    return [{name: firing}], [{name: quiet}]


CASES = {
    "LockstepdDown": one('up{job="lockstepd"}', steady(0), "1+0x19 0"),
    "LockstepdWorkerStuck": one("lockstepd_healthy", steady(0), steady(1)),
    "LockstepdRestarting": one('process_start_time_seconds{job="lockstepd"}', growing(60), "1+0x15 9+0x5"),
    "LockstepdTicksLate": ([histogram("lockstepd_tick_lateness_seconds", 0.01, 97)],
                           [histogram("lockstepd_tick_lateness_seconds", 0.01, 100)]),
    "LockstepdStalls": one("lockstepd_stalls_total", "0+0x15 1+0x5", steady(4)),
    "LockstepdKernelDrops": one("lockstepd_kernel_drops_total", growing(120), growing(30)),
    "LockstepdMatchesUnrecorded": one("lockstepd_matches_unrecorded_total", "0+0x15 1+0x5", steady(4)),
    "LockstepdCannotRecord": one("lockstepd_cannot_record", steady(1), steady(0)),
    "LockstepdDiskBehind": one("lockstepd_wal_unwritten_bytes", growing(4096), "0+0x19 4096"),
    "LockstepdDiskNearlyFull": ([disk(400, 1024), disk(1, 0)], [disk(1000, 1024)]),
    "LockstepdRedisDown": one("lockstepd_redis_failures_total", growing(600), "0+0x18 30+0x2"),
    "LockstepdCopyLags": ([{"lockstepd_workers_behind": steady(1)},
                           {"lockstepd_copy_lag_bytes": steady(2**21)}],
                          [{"lockstepd_workers_behind": "0+0x19 1"},
                           {"lockstepd_copy_lag_bytes": steady(4096)}]),
    "LockstepdTakeovers": one("lockstepd_takeovers_total", "0+0x15 1+0x5", steady(4)),
    "LockstepdMatchesFenced": one("lockstepd_matches_fenced_total", "0+0x15 1+0x5", steady(4)),
    "LockstepdDesyncs": ([desyncs(1, 10)], [desyncs(1, 100), desyncs(0.1, 0.1)]),
    "LockstepdPlayersLosePackets": ([histogram(f"lockstepd_loss_{way}_ratio", 0.05, 40)
                                     for way in ("up", "down")],
                                    [histogram("lockstepd_loss_up_ratio", 0.05, 60)]),
    "LockstepdRejectsDatagrams": ([rejected(40000)], [rejected(20000)]),
    "LockstepdRefusesTokens": ([{'lockstepd_joins_refused_total{reason="bad_token"}': growing(120)}],
                               [{'lockstepd_joins_refused_total{reason="room_full"}': growing(120)}]),
    "LockstepdNearlyFull": ([filled("rooms", 95), filled("members", 95)], [filled("rooms", 85)]),
    "LockstepdReloadFailed": one("lockstepd_last_reload_failed", steady(1), "1+0x15 0+0x5"),
    "LockstepdWebhooksFailing": ([webhooks(1, 0)], [webhooks(1, 50), webhooks(0, 0)]),
    "LockstepdWebhooksDropped": one('lockstepd_webhooks_total{result="dropped"}', growing(1), steady(4)),
    "LockstepdVerifiersFailing": one('lockstepd_verdicts_total{status="failed"}', growing(1), growing(0.1)),
    "LockstepdVerifiersBehind": one("lockstepd_verifiers_waiting", steady(11), "0+0x15 50+0x5"),
    "LockstepdCertificateExpiring": one("lockstepd_websocket_certificate_expiry_timestamp_seconds",
                                        steady(6 * 86400), steady(8 * 86400)),
    "LockstepdAdminSecretRefused": one("lockstepd_admin_unauthorized_total", growing(20), growing(5)),
}


def case(name, series, fires):
    expected = [{"labels": f'{{alertname="{name}"}}', "value": 1}] if fires else []
    return {"name": f"{name} {'fires' if fires else 'is quiet'}", "interval": "1m",
            "input_series": [{"series": key, "values": values} for key, values in series.items()],
            "promql_expr_test": [{"expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                                  "eval_time": "20m", "exp_samples": expected}]}


def main():
    alerts = {rule["alert"] for group in yaml.safe_load(RULES.read_text())["groups"]
              for rule in group["rules"]}
    assert alerts == set(CASES), f"alerts and cases differ: {alerts ^ set(CASES)}"
    tests = [case(name, series, fires) for name, sides in CASES.items()
             for fires, side in zip((True, False), sides) for series in side]
    print(json.dumps({"rule_files": [str(RULES)], "evaluation_interval": "1m", "tests": tests}))


if __name__ == "__main__":
    main()
