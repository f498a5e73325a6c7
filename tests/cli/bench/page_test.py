import unittest

from page.communication import saving
from page.markdown import against, with_part
from page.parts import PARTS
from page.runs import ROOT


class PageTest(unittest.TestCase):
    def test_a_part_is_replaced_and_the_prose_stays(self):
        page = "before\n<!-- a -->\nold\n<!-- /a -->\nafter\n"
        self.assertEqual(with_part(page, "a", "new"), page.replace("old", "new"))
        with self.assertRaisesRegex(ValueError, "no markers for the part 'b'"):
            with_part(page, "b", "new")

    def test_a_miss_is_marked_even_where_rounding_hides_it(self):
        self.assertEqual(against(1.0, 1), "1.000 (≤ 1)")
        self.assertEqual(against(1.0001, 1), "**1.000, misses 1**")

    def test_a_saving_is_over_the_quickest_rival_that_places_the_job(self):
        times = [{"ours": 1, "a": 8, "b": 5}, {"ours": 5, "a": 4}, {"ours": 9}]
        results = [{name: {"s": time} for name, time in case.items()} for case in times]
        self.assertEqual(saving(results, "s", "ours", ["a", "b"]), "50.0% (-25.0%)")
        self.assertEqual(saving(results, "s", "ours", ["b"]), "80.0% (80.0%)")
        self.assertEqual(saving(results, "s", "ours", ["c"]), "would wait")

    def test_the_page_has_a_place_for_every_part(self):
        page = (ROOT / "docs/benchmarks.md").read_text()
        for name in PARTS:
            self.assertIn(f"<!-- {name} -->\nfigures\n", with_part(page, name, "figures"))


if __name__ == "__main__":
    unittest.main()
