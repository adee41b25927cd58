from lcnn_viz.exercises import TOPICS, Quiz, mark
from lcnn_viz.exercises.scenes import click_answers, question_scene, walkthrough_scene
from lcnn_viz.lessons.exercises.lesson import Exercises
from lcnn_viz.player.wire_format import to_json


def test_links_know_every_topic():
    assert Exercises.from_query(f"topics={','.join(TOPICS)}").quiz.topics == tuple(TOPICS)
    settings, problems = Exercises.read({"topics": "sop,nonsense", "level": "2"})
    assert "Write one of: shape" in problems[0] and settings.questions() == Quiz(level=2, seed=1)


def test_one_click_is_right_and_an_unsolved_scene_holds_no_solution():
    for question in Quiz(level=3, seed=9).questions(44):
        clicks, asked = click_answers(question), question_scene(question)
        assert len(clicks) == asked.kinds["place"].count
        assert sum(mark(question, text).kind == "right" for text in clicks) == question.clickable
        assert {each.look for each in asked.always.marks} <= {"ring"} and "Answer" not in to_json(asked)
        assert "fill" in {each.look for each in question_scene(question, solved=True).always.marks}
        assert walkthrough_scene(question).kinds["step"].count == len(question.solution) + 3
