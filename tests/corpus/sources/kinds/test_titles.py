"""What names a session is kept: its title, and each spawn's description."""

import json


def test_the_humans_newest_title_outranks_a_models_and_anothers_summary_is_none(main, trace):
    main.write({"type": "summary", "summary": "Another session", "leafUuid": "elsewhere"})
    assert trace(main).title is None
    main.write({"type": "ai-title", "aiTitle": "Prices"})
    assert trace(main).title == "Prices"
    for title in ("Quote", "Offer", "Quote"):
        main.write({"type": "custom-title", "customTitle": title})
    main.write({"type": "ai-title", "aiTitle": "Prices in EUR"})
    assert trace(main).title == "Quote"


def test_a_spawn_keeps_its_description(main, trace):
    assert trace(main.spawn("Draft it.")).spawn.purpose == "A job"


def test_a_thread_is_renamed_without_a_change_to_its_rollout(thread, imported):
    for day, title in enumerate(("Quote", "Offer"), 1):
        entry = {"id": thread.id, "thread_name": title, "updated_at": f"2027-02-0{day}T00:00:00Z"}
        with (thread.home / "session_index.jsonl").open("a") as index:
            index.write(json.dumps(entry) + "\n")
        assert imported(thread).title == title


def test_a_vibe_session_is_renamed_without_a_change_to_its_store(vibe, imported):
    vibe.save()
    for title, source in (("Prices", "auto"), ("Quote", "manual")):
        (vibe.folder / "meta.json").write_text(json.dumps({"title": title, "title_source": source}))
        assert imported(vibe).title == title
