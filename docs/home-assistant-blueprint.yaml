blueprint:
  name: hivetone hive messages
  description: >-
    Sends one message for each thing that a hive's sensor wants you to act on, and one when the
    sensor has been silent for a day. Make one automation for each hive.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    alert:
      name: Drone activity raised
      description: With BTHome, the entity called Generic.
      selector:
        entity:
          filter:
            domain: binary_sensor
    notices:
      name: Notices
      description: >-
        With BTHome, the entity called Count 1. Without it, you only hear of raised drones and of
        silence.
      default: sensor.hivetone_no_notices
      selector:
        entity:
          filter:
            domain: sensor
    heard:
      name: Last heard
      description: With BTHome, the entity called Timestamp.
      selector:
        entity:
          filter:
            domain: sensor
            device_class: timestamp
    memory:
      name: Memory
      description: >-
        A Text helper for this hive alone, with the default length and no initial value. It keeps
        what has been said through restarts and outages.
      selector:
        entity:
          filter:
            domain: input_text
    notify:
      name: How to tell you
      description: Any actions. They can use the variables title and message.
      default:
        - action: notify.notify
          data:
            title: "{{ title }}"
            message: "{{ message }}"
      selector:
        action:
    from_time:
      name: No message before
      default: "07:00:00"
      selector:
        time:
    until_time:
      name: No message after
      default: "22:00:00"
      selector:
        time:

mode: queued
max_exceeded: silent

# No trigger means anything by itself. Each run compares the entities with the memory, so a change
# that came during a restart or an outage is still told, and told once.
triggers:
  - trigger: state
    entity_id: !input alert
  - trigger: state
    entity_id: !input notices
  - trigger: state
    entity_id: !input heard
  - trigger: time_pattern
    minutes: /15

actions:
  # The memory holds the last sign of life, when it came, and whether each message has been sent.
  # A BTHome sensor stays available when it is dead, so life is a change of value, timed here.
  - variables:
      alert: !input alert
      notices: !input notices
      # Each has its word in MQTT, its number in BTHome, and its bit in the memory.
      news:
        - word: season_begun
          number: "5"
          bit: 1
          title: drone season begun
          message: Drones have begun to fly. Start weekly inspections.
        - word: flight_fell
          number: "6"
          bit: 2
          title: flight fell
          message: Far fewer bees fly than before. It may have swarmed.
        - word: microphone
          number: "4"
          bit: 4
          title: check the microphone
          message: It is dead, blocked or muffled, so drones are not counted.
        - word: model
          number: "11"
          bit: 8
          title: check the model
          message: The entrance is loud, and the model calls none of it a bee.
        - word: low_battery
          number: "8"
          bit: 16
          title: low battery
          message: Charge or change the battery.
        - word: hornets
          number: "10"
          bit: 32
          title: hornets
          message: Hornet-like flights came on several of the last days. Watch the entrance.
      heard: !input heard
      memory: !input memory
  - condition: template
    value_template: "{{ states[memory] is not none and not is_state(memory, 'unavailable') }}"
  - variables:
      kept: >-
        {% set parts = states(memory).split('|') %}
        {{ ((parts | map('int', 0) | list if parts | count >= 4 else []) + [0] * 5)[:5] }}
      sign: "{{ as_timestamp(states(heard), kept[0]) | int }}"
      is_alive: "{{ sign != kept[0] or kept[1] == 0 }}"
      heard_at: "{{ now().timestamp() | int if is_alive else kept[1] }}"
      told_raised: "{{ kept[2] == 1 and not is_state(alert, 'off') }}"
      told_silent: "{{ kept[3] == 1 and not is_alive }}"
      from_time: !input from_time
      until_time: !input until_time
      may_tell: >-
        {% set begun, ended = now() >= today_at(from_time), now() >= today_at(until_time) %}
        {{ begun and not ended if from_time < until_time else begun or not ended }}
      tell_raised: "{{ may_tell and is_state(alert, 'on') and not told_raised }}"
      tell_silent: "{{ may_tell and now().timestamp() - heard_at >= 86400 and not told_silent }}"
      holding: >-
        {% set said = states(notices).split() %}
        {{ kept[4] if not has_value(notices) else
           (news | selectattr('word', 'in', said) | sum(attribute='bit')) +
           (news | selectattr('number', 'in', said) | sum(attribute='bit')) }}
      told: "{{ holding | bitwise_and(kept[4]) }}"
      to_tell: "{{ holding - told if may_tell else 0 }}"
      hive: >-
        {% set device = device_id(alert) %}
        {{ device and (device_attr(device, 'name_by_user') or device_attr(device, 'name'))
           or 'A hive' }}
  - if: "{{ tell_raised }}"
    then:
      - variables:
          title: "{{ hive }}: drone activity raised"
          message: More drones fly than is usual for this hive. Open it first, and look for queen cells.
      - sequence: !input notify
  - repeat:
      for_each: "{{ news }}"
      sequence:
        - if: "{{ to_tell | bitwise_and(repeat.item.bit) > 0 }}"
          then:
            - variables:
                title: "{{ hive }}: {{ repeat.item.title }}"
                message: "{{ repeat.item.message }}"
            - sequence: !input notify
  - if: "{{ tell_silent }}"
    then:
      - variables:
          title: "{{ hive }}: sensor silent"
          message: Nothing has come from this sensor for a day. Check its battery and its signal.
      - sequence: !input notify
  - action: input_text.set_value
    target:
      entity_id: !input memory
    data:
      value: >-
        {{ sign }}|{{ heard_at }}|{{ (told_raised or tell_raised) | int }}|{{
        (told_silent or tell_silent) | int }}|{{ told + to_tell }}
