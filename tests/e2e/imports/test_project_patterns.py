import pytest

from ledger.config.settings import Projects


@pytest.mark.parametrize(
    ("pattern", "covered", "passed_over"),
    [
        ("/work/shop/*", ["/work/shop", "/work/shop/api"], ["/work", "/work/shopping", "/work/Shop"]),
        ("/work/shop/**", ["/work/shop", "/work/shop/api/v1"], ["/work"]),
        ("*/shop/**/*", ["/work/shop", "/shop/api", r"C:\Shop"], ["/work/workshop"]),
        ("/work/*/*", ["/work/shop"], ["/work"]),
        ("/", ["/work", r"C:\work"], []),
        (r"C:\work\shop", [r"c:\Work\shop\api", "C:/work/shop/", r"\\?\C:\work\shop"], [r"D:\work\shop"]),
        (r"c:/work/shop\*", [r"C:\work\shop"], [r"C:\work", r"C:\work\shop\..\hr", "/work/shop"]),
        ("D:\\", ["D:\\", r"d:\work"], [r"C:\work"]),
        (r"\\files\team", [r"\\FILES\team\shop"], [r"\\files\teams", "/files/team"]),
        (r"*\secret-*", [r"C:\work\Secret-plan\src"], [r"C:\work\no-secret-here"]),
    ],
)
def test_a_pattern_covers_the_same_projects_in_either_list(pattern, covered, passed_over):
    projects = covered + passed_over
    assert list(filter(Projects(include=[pattern]).admits, projects)) == covered
    assert list(filter(Projects(exclude=[pattern]).admits, projects)) == passed_over
