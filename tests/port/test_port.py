"""The ESP-IDF port of a generated project, run under the sanitizers on doubles of ESP-IDF."""

import os
from functools import cache
from pathlib import Path

import pytest

from hivetone.formats.messages import Hello, Message, Slot, Status
from tests.support.firmware import Firmware

SETUPS = {
    "c3": {"board": "xiao-esp32c3", "battery_sense": True},
    "s3": {"board": "xiao-esp32s3", "pins": {"power": None}},
    "esp32": {"board": "firebeetle-esp32", "pins": {"sd": "A0"}, "battery_sense": True},
    "c6": {"board": "xiao-esp32c6"},
    "pdm": {"board": "xiao-esp32s3-sense"},
}
LOW, HIGH, CLOCKED = [0], [1], [2]
POWER_ON, WATCHDOG, DEEP_SLEEP, BROWN_OUT, USB = 1, 6, 8, 9, 11


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return cache(lambda name: Firmware(tmp_path_factory.mktemp(name), SETUPS[name]))


@pytest.fixture(params=SETUPS)
def firmware(request, built):
    return built(request.param)


def test_whole_buffers_arrive_in_order_and_reading_never_waits(firmware):
    script = "mic_read, mic_start, mic_read, idle 95, mic_read, idle 30, mic_read, overruns"
    assert firmware.calls(script) == [[1], [0, 480, 960], [1440], [0]]


def test_each_dropped_buffer_is_counted_and_the_count_outlives_a_restart(firmware):
    script = "mic_start, idle 500, mic_read, overruns, mic_stop, mic_start, overruns"
    _, waiting, [dropped], _, [later] = firmware.calls(script)
    assert dropped == later > 0
    assert waiting == [480 * buffer for buffer in range(dropped, 16)]


def test_bits_of_an_sph0645_that_arrive_early_are_put_back_and_others_are_left_alone(built):
    script = "mic_start, idle 65, mic_read"
    assert built("c3").calls(script, MIC_SLIPS=1) == [[1], [0, 480]]
    with pytest.raises(AssertionError, match="whole and in order"):
        built("esp32").calls(script, MIC_SLIPS=1)


def test_the_microphone_has_power_only_while_it_is_clocked(built):
    state = "pin power, pin sck, pin ws"
    seen = built("c3").calls(f"{state}, mic_start, {state}, mic_stop, {state}")
    assert seen == [LOW, LOW, LOW, [1], HIGH, CLOCKED, CLOCKED, LOW, LOW, LOW]


def test_starting_or_stopping_twice_is_harmless(firmware):
    script = "mic_stop, mic_start, mic_start, mic_stop, mic_stop, idle 100, mic_read, pin sck"
    assert firmware.calls(script) == [[1], [1], LOW]


@pytest.mark.parametrize("call", [1, 2, 3, 4])
def test_a_start_that_fails_at_any_call_leaves_all_off_and_can_be_repeated(built, call):
    script = "mic_start, pin power, pin sck, mic_read, mic_start, idle 31, mic_read"
    assert built("c3").calls(script, I2S_FAILS_AT=call) == [[0], LOW, LOW, [1], [0]]


def test_the_announced_serial_buffer_is_what_the_driver_keeps(firmware):
    [announced], [kept] = firmware.calls("buffer, host_sends 60000, serial_read")
    assert announced == kept >= 4096


def test_four_kilobytes_are_queued_at_once_and_longer_writes_arrive_whole(firmware):
    script = "serial_write 4096, uptime, serial_write 30000"
    assert firmware.calls(script) == [[4096], [0], [34096]]


def test_a_change_of_baud_rate_waits_for_a_full_queue(built):
    assert built("esp32").calls("serial_write 9000, baud 460800") == [[9000], [460800]]
    assert built("c3").calls("baud 460800") == [[0]]


def test_a_usb_host_that_has_gone_costs_one_short_wait(built):
    *_, [waited_ms] = built("c3").calls("serial_write 2000, " * 200 + "uptime", HOST_GONE=1)
    assert 0 < waited_ms <= 200


def test_the_watchdog_is_fed_between_steps_and_bites_within_one(built):
    assert built("c3").calls("idle 6000, idle 6000, uptime") == [[12000]]
    with pytest.raises(AssertionError, match="the watchdog must be fed"):
        built("c3").calls("idle 12000")


def test_recording_pages_keep_their_places(built):
    first, last, again, beyond = built("c3").calls("page 0, page 23, page 0, page 24")
    assert first == again != last
    assert first != [0] == beyond


def test_deep_sleep_holds_everything_off_and_has_a_timer(firmware):
    script = "led 1, mic_start, mic_stop, led 0, sleep 86400000"
    assert firmware.calls(script) == [[1], [86_400_000_000]]
    assert firmware.calls("sleep 1") == [[1000]]


def test_held_pins_work_again_after_a_wake(firmware):
    assert firmware.calls("mic_start, idle 31, mic_read", RESET_REASON=DEEP_SLEEP) == [[1], [0]]


def test_a_users_value_is_rounded_to_thousandths_or_refused(built):
    script = "value 21.4996, value -0.0016, value -2e6, value 2.1e6, value nan, value -inf"
    assert built("c3").calls(script) == [[21500, 1], [-2, 1], [-2_000_000_000, 1], [0], [0], [0]]


def test_the_manuals_thermometer_replaces_the_empty_hooks(built, tmp_path):
    assert built("c3").calls("after_burst") == []
    example = (Path(__file__).parents[2] / "docs/reference/sht40.c").read_text("utf-8")
    firmware = Firmware(tmp_path, SETUPS["c3"])
    firmware.add_user_code(example)
    assert firmware.calls("after_burst, after_burst") == [[25_000, 44_000]] * 2
    assert firmware.calls("after_burst, after_burst", I2C_ABSENT=1) == []


def test_reset_causes(built):
    # In the order of hvt_reset_cause, and by ESP-IDF's numbers.
    kinds = [(POWER_ON, 2), (DEEP_SLEEP,), (BROWN_OUT, 14), (4, 15), (5, WATCHDOG, 7), (3, USB)]
    for cause, reasons in enumerate(kinds):
        assert {built("c3").calls("cause", RESET_REASON=each)[0][0] for each in reasons} == {cause}


def test_a_mapped_area_shows_later_writes_and_is_mapped_once(built):
    script = "area 2, mapped 9, write 9, " + "mapped 9, " * 5 + "erase 0, mapped 9"
    assert built("c3").calls(script) == [[0xFF], [1], *[[0x0F]] * 5, [1], [0xFF]]
    assert built("c3").calls("area 2, mapped", PARTITIONS=os.devnull) == [[-1]]


def test_released_capture_pages_go_back_to_the_heap_and_can_be_had_again(built):
    _, before, _, _, during, after, again = built("c3").calls(
        "heap, heap, page 0, page 23, heap, release, page 23"
    )
    assert before == after == [during[0] - 2 * 8192] and again != [0]


@pytest.mark.parametrize("reason", [DEEP_SLEEP, WATCHDOG])
def test_the_clock_follows_the_crystal_awake_and_does_not_jump_at_a_boot(built, reason):
    firmware = built("c3")
    awake = firmware.calls("clock, retain 7, idle 8000, clock", RTC_MS=50, RTC_SPEED_PERCENT=97)
    assert (awake[0], awake[2]) == ([50], [8050])
    rtc_ms = 50 + 7760 + 1000
    assert firmware.calls("clock, retain", RTC_MS=rtc_ms, RESET_REASON=reason) == [[9050], [7]]
    assert firmware.calls("clock", RTC_MS=50, RESET_REASON=POWER_ON) == [[50]]


def test_a_brown_out_that_clears_the_rtc_or_its_memory_gives_no_wild_time(built):
    firmware = built("c3")
    firmware.calls("clock, idle 8000, clock", RTC_SPEED_PERCENT=103)
    assert firmware.calls("clock", RTC_MS=50, RESET_REASON=BROWN_OUT) == [[50]]
    (firmware.folder / "rtc").write_bytes(b"\x11" * 8192)
    assert firmware.calls("clock", RTC_MS=50, RESET_REASON=BROWN_OUT) == [[50]]


@pytest.mark.parametrize(("area", "size"), [(0, 64 << 10), (1, 1 << 20)])
def test_each_flash_area_is_its_own_partition_to_the_last_byte(built, area, size):
    last = size - 1
    script = (
        f"area {area}, write 0, write {last}, write {size}, read {last}, erase {size - 4096}, "
        f"read {last}, read 0, area {1 - area}, read 0"
    )
    assert built("c3").calls(script) == [[1], [1], [0], [0x0F], [1], [0xFF], [0x0F], [0xFF]]


def test_a_missing_partition_is_a_failure_and_no_crash(built):
    assert built("c3").calls("read, write, erase", PARTITIONS=os.devnull) == [[-1], [0], [0]]


@pytest.mark.parametrize("setup", ["c3", "esp32"])
@pytest.mark.parametrize("cell_mv", [2800, 4200])
def test_the_battery_is_read_through_its_divider_every_time(built, setup, cell_mv):
    assert built(setup).calls("battery, battery", PIN_MV=cell_mv // 2) == [[cell_mv]] * 2


@pytest.mark.parametrize("trouble", ["PIN_OPEN", "ADC_FAILS", "ADC_UNCALIBRATED"])
def test_a_voltage_that_cannot_be_trusted_is_unknown(built, trouble):
    assert built("c3").calls("battery, battery", PIN_MV=1500, **{trouble: 1}) == [[0], [0]]


def test_without_the_resistors_the_voltage_is_unknown(built):
    assert built("s3").calls("battery") == [[0]]


def test_the_led_starts_dark_whichever_way_it_is_wired(built):
    assert built("s3").calls("pin led, led 1, pin led") == [HIGH, LOW]
    assert built("esp32").calls("pin led, led 1, pin led") == [LOW, HIGH]


def test_only_native_usb_can_tell_that_a_host_is_there(built):
    assert built("c3").calls("host") == [[1]]
    assert built("c3").calls("host", HOST_GONE=1) == built("esp32").calls("host") == [[0]]


def test_a_tick_without_a_usb_frame_is_not_taken_for_a_host_that_left(built):
    assert built("c3").calls("host, idle 1, " * 20 + "host") == [[1]] * 21
    _, [waited_ms] = built("c3").calls("host, uptime", HOST_GONE=1)
    assert waited_ms <= 10


@pytest.mark.parametrize(("setup", "slot"), [("c3", Slot.LEFT), ("esp32", Slot.RIGHT)])
def test_the_real_core_hears_each_second_and_answers_with_frames_alone(built, setup, slot):
    firmware = built(setup)
    hello, status = firmware.ask(Message.HELLO, Message.STATUS, LISTEN_MS=5800, MIC_SLOT=int(slot))
    hello, status = Hello.unpack(hello), Status.unpack(status)
    assert hello.model_id == firmware.project.model.id
    assert hello.board == firmware.project.hardware.board.name
    assert hello.unique_id.hex() == "240ac4010203"
    assert (sum(status.counts), status.dropped_seconds, status.slot) == (5, 0, slot)
