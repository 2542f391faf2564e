import pickle

import pytest

from bjc_runtime.events import Event, Tool, Trajectory
from bjc_runtime.near_misses import NamesSeen


def run_of(*events, tools=()):
    pairs = [(event, None) if isinstance(event, str) else event for event in events]
    return Trajectory("t", True, [Event("e", "agent", action, metadata=data) for action, data in pairs], tools=tools)


def tally(actions, *runs):
    seen = NamesSeen([{"name": "Rule", "actions": actions}])
    for run in runs:
        seen.add(run)
    return seen


def suggestions(actions, *runs):
    return [miss.seen for miss in tally(actions, *runs).near_misses()]


def pairs(text):
    return [pair.split("~") for pair in text.split()]


@pytest.mark.parametrize(
    ("wanted", "seen"),
    pairs("""
        issue_refund~issueRefund issue_refund~Issue-Refund issue_refund~issue_refunds issue_refund~refund_issue
        issue_refund~issue_refund_v2 issue_refund~issueRefundV2 issue_refund~mcp__shop__issue_refund bash~Bash
        functions.issue_refund~issue_refund isue_refund~issue_refund issue_refnud~issue_refund issue_refnd~issue_refund
        issue_refumd~issue_refund run_query~run_queries lookup_user~look_up_user search~search_tool
        verify_result~Verify_result modify_order_*~modifyOrderItems lookup_ful_card~lookup_full_card
        issue_refund~mcp_shop_issue_refund get_status~get_statuses get_cookie~get_cookies fetch_url~fetchURLs
        update_confg~update_config kubectl~kubetcl run_tests_now~run_test_now mcp__github__*~mcp__GitHub__merge
    """),
)
def test_a_renamed_or_misspelled_action_is_a_near_miss(wanted, seen):
    assert suggestions({wanted: []}, run_of("message", seen)) == [seen]


@pytest.mark.parametrize(
    ("wanted", "seen"),
    pairs("""
        lookup_full_card~lookup_card_last4 lookup_full_card~lookup_card delete_user~select_user delete_user~get_user
        set_user~get_user verify~verify_result verify_result~verify force_push~push lock_door~unlock_door
        delete_card~delete_cart get_contact~get_contract charge_card~change_card search_v1~search_v2 search_v1~search
        prod.deploy~staging.deploy usd_to_eur~eur_to_usd Edit~MultiEdit Write~TodoWrite enable_x~disable_x
        encrypt_file~decrypt_file import_data~export_data patch_job~watch_job get_stats~get_status kill~skill
        list_deleted~list_delete get_*~getty read_last4~read_last6 退款~付款 delete_user~delete_user_session
        get_content~get_context list_remote~list_remove data_load~data_loader
        getuid~getgid getpid~getppid run_mysql~run_mssql http_get~https_get get_quota~get_quote get_debit~get_debt
        get_payer~get_payee delete_table~delete_tablet read~readv mcp__prod__*~mcp__prod_readonly__query
        admin.*~admin_help delete_user~bulk_delete_user
    """),
)
def test_another_action_is_not(wanted, seen):
    assert suggestions({wanted: []}, run_of(seen)) == []


def test_a_sibling_that_the_judge_or_the_tool_definitions_know_is_not():
    assert suggestions({"read_file": []}, run_of("read_files")) == ["read_files"]
    assert suggestions({"read_file": [], "read_files_result": []}, run_of("read_files")) == []
    assert suggestions({"read_file": []}, run_of("read_files"), run_of("read_files", "read_file")) == []
    assert suggestions({"read_file_result": []}, run_of("read_files_result", tools=(Tool("read_file"),))) == []


def test_a_prefix_on_several_names_is_a_namespace():
    run = run_of("shop_log_note", "shop_issue_refund", "force_push", "force_merge")
    assert suggestions({"log_note": [], "issue_refund": []}, run) == ["shop_log_note", "shop_issue_refund"]
    assert suggestions({"push": [], "merge": []}, run) == []


@pytest.mark.parametrize(
    ("field", "metadata", "expected"),
    [
        ("order", {"order_id": 1}, ["order_id"]),
        ("order_id", {"orderNumber": 1}, ["orderNumber"]),
        ("path", {"file_path": "a"}, ["file_path"]),
        ("items.*.sku", {"items": [{"SKU": 1}]}, ["items.*.SKU"]),
        ("line_items.*.sku", {"lineItems": [{"SKU": 1}]}, ["lineItems.*.SKU"]),
        ("user.id", {"User": {"id": 1}}, ["User.id"]),
        ("user.id", {"user_name": "a"}, []),
        ("user_id", {"user_name": "a"}, []),
        ("force", {"force_rebuild": True}, []),
        ("stage", {"state": 1}, []),
        ("country", {"county": "a"}, []),
        ("order_id", {"orderId": 1}, ["orderId"]),
        ("order", {"order": None, "order_id": 1}, []),
        ("a.b", {"a.b": 1, "A": {"b": 1}}, []),
    ],
)
def test_fields(field, metadata, expected):
    assert suggestions({"act": [field]}, run_of(("act", metadata))) == expected


def test_an_optional_argument_in_the_tool_definition_is_known():
    tool = Tool("read", parameters={"properties": {"path": {}, "paths": {}}})
    assert suggestions({"read": ["path"]}, run_of(("read", {"paths": []}), tools=(tool,))) == []


def test_merged_tallies_say_what_one_tally_would():
    actions = {"refund": ["order", "amount"], "log_note": [], "close": []}
    runs = [
        run_of(("refund", {"order_id": 1, "amounts": 2}), "logNote", "Close"),
        run_of(("refund", {"amount": 1, "amounts": 2}), ("refund", {"amounts": 2}), "close"),
    ]
    for order in (runs, runs[::-1]):
        merged = tally(actions)
        for run in order:
            merged.merge(pickle.loads(pickle.dumps(tally(actions, run))))
        assert merged.near_misses() == tally(actions, *runs).near_misses()
        assert [miss.seen for miss in merged.near_misses()] == ["order_id", "logNote", "Close"]


@pytest.mark.parametrize(
    ("field", "event", "seen"),
    [
        ("error", Event("e", "tool", "run_result", error=True), ["@error"]),
        ("error", Event("e", "tool", "run_result", error=False), []),
        ("content", Event("e", "user", "message", "hi"), ["@content"]),
        ("content", Event("e", "agent", "write", "{}"), []),
        ("input.command", Event("e", "agent", "run", metadata={"command": "ls"}), ["command"]),
        ("@args.command", Event("e", "agent", "run", metadata={"command": "ls"}), ["command"]),
        ("command", Event("e", "tool", "run_result", args={"command": "ls"}), ["@args.command"]),
        ("command", Event("e", "tool", "run_result", args={"command": "ls"}, error=True), []),
    ],
)
def test_a_field_in_another_place_is_a_near_miss(field, event, seen):
    assert suggestions({event.action: [field]}, Trajectory("t", True, [event])) == seen


def test_one_run_with_the_right_name_excuses_no_other():
    old, new = run_of(("refund", {"order": 1})), run_of("mcp__shop__refund")
    assert suggestions({"refund": []}, old, new) == ["mcp__shop__refund"]
    assert suggestions({"refund": ["order"]}, old, old, run_of(("refund", {"order_id": 1}))) == ["order_id"]


def test_a_run_that_was_offered_none_of_the_judges_tools():
    renamed = run_of("remove_account", tools=(Tool("remove_account"),))
    assert suggestions({"delete_user": []}, renamed) == ["`remove_account`"]
    assert suggestions({"delete_user": []}, run_of("remove_account")) == []
    assert suggestions({"delete_user": [], "remove_*": []}, renamed) == []
    assert suggestions({"message": []}, renamed) == []
    assert suggestions({"delete_user": [], "@run": ["program"]}, renamed) == []


def test_a_rename_inside_a_field_is_found_after_events_of_the_same_shape():
    runs = [run_of(("pay", {"lines": lines})) for lines in ([], [{"unit_price": 1}], [{"unitPrice": 1}])]
    assert suggestions({"pay": ["lines.*.unit_price"]}, *runs[:2]) == []
    assert suggestions({"pay": ["lines.*.unit_price"]}, *runs) == ["lines.*.unitPrice"]


def test_a_renamed_list_is_found_though_it_was_empty_at_first():
    runs = [run_of(("pay", {"lineItems": items})) for items in ([], [{"sku": 1}])]
    assert suggestions({"pay": ["line_items.*.sku"]}, *runs) == ["lineItems.*.sku"]
