from shutil import make_archive

from playwright.sync_api import expect

from tests.data.test_course_data import class_folders, on_disk


def test_a_chosen_folder_is_a_data_set_whose_test_set_has_a_switch(app, tmp_path):
    deep = "a long name " * 9  # Longer than a plain .tar header holds.
    folder = on_disk(
        class_folders(lambda n: f"{deep}/train/" if n < 6 else f"{deep}/test/"), tmp_path / "pets"
    )
    lesson = app("train?task=signals&epoch=0").unfold("Your data or network")
    lesson.frame.locator("[webkitdirectory]").set_input_files(folder)
    card = lesson.frame.get_by_role("group", name="Data set: pets")
    expect(card).to_contain_text('20 examples of 32×32×3 values, in 2 classes, "cat, dög"')
    expect(card).to_contain_text('The test set is "test", by its name')
    lesson.settled().box("The test set is").select_option(label='"train"')
    expect(card).to_contain_text("Held out 6, leaving 14")
    lesson.settled().page.reload()
    expect(card).to_contain_text("Held out 6, leaving 14")


def test_the_site_decodes_a_folders_pictures_and_says_what_to_do_with_an_archive(site, tmp_path):
    folder = on_disk(class_folders(lambda _: ""), tmp_path / "pets")
    lesson = site("train?task=signals&epoch=0").unfold("Your data or network")
    lesson.box("Load a data set").set_input_files(make_archive(str(folder), "zip", folder))
    expect(lesson.alerts).to_contain_text("unpack any archive")
    lesson.frame.locator("[webkitdirectory]").set_input_files(folder)
    card = lesson.frame.get_by_role("group", name="Data set: pets")
    expect(card).to_contain_text('20 examples of 32×32×3 values, in 2 classes, "cat, dög"')
    expect(lesson.alerts).to_have_count(0)
