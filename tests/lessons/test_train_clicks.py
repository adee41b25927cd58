"""Where clicks on Train lead: from Health to a layer's maps, and from pair to pair."""

from tests.visit.student import Student


def test_a_click_on_a_layer_opens_its_maps_at_the_chosen_epoch():
    student = Student("train?task=signals&recipe=epochs:2&watch=health")
    health = student.link
    student.send({"type": "pin", "kind": "layer", "index": 2, "held": {"moment": 1}})
    explore = student.lesson
    assert (explore.slug, explore.source.model, explore.viewpoint.layer) == ("explore", "trained", 2)
    assert explore.training.moment == 1 and not student.messages
    assert student.back_to(health).link == health


def test_the_next_pair_takes_away_only_what_the_student_has_changed():
    student = Student("train?task=signals&recipe=epochs:1").press("Deeper", "Pause")
    assert "took away" not in student.press("Dense only", "Pause").text
    assert "took away your settings" in student.set("Epochs", 1).press("Dense only").text
