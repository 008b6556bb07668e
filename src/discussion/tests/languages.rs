//! A discussion in Vietnamese: its angles, its checklists and its briefs.

use super::*;
use crate::discussion::{
    brief, headings::Field, language::checklist, places::Ticket, spec::angle_name,
};
use strum::VariantArray;

#[test]
fn a_built_in_angle_is_found_in_either_language_with_or_without_accents() {
    let vietnamese = checklist("security", Language::Vietnamese).unwrap();
    assert!(vietnamese.starts_with("- Mật khẩu"));
    for word in ["bảo mật", "Bảo-Mật", "bao mat"] {
        let name = angle_name(word).unwrap();
        assert_eq!(checklist(name.as_str(), Language::English), Some(vietnamese), "{word}");
        assert_eq!(case("vi").angle(&name).unwrap().name.as_str(), "security");
    }
    refused(Angle::built_in(name("tốc-độ"), Language::English), Kind::Usage, "or bảo-mật, chi-phí");
}

#[test]
fn each_checklist_has_the_same_lines_in_both_languages() {
    for (angle, _) in Language::English.texts().checklists {
        let count = |language| Angle::built_in(name(angle), language).unwrap().lines.len();
        assert_eq!(count(Language::English), count(Language::Vietnamese), "{angle}");
    }
}

#[test]
fn a_vietnamese_spec_gives_vietnamese_briefs_whose_forms_are_accepted() {
    let form_in = |phase, angle: Option<&str>| {
        let discussion = Discussion { phase, ..case("vi") };
        let brief = brief::of(&Ticket { discussion, angle: angle.map(name) }).unwrap();
        assert_says(&brief, &["# Việc của bạn", "# Luật", "S4 (cấm)"], &["Your", "# The"]);
        let form = brief.split("```").collect::<Vec<_>>().into_iter().nth_back(1).unwrap();
        form.split_once('\n').unwrap().1.to_owned()
    };
    let fill =
        |form: &str, text| regex::Regex::new("<.*>").unwrap().replace_all(form, text).into_owned();
    candidate(&fill(&form_in(Phase::Propose, None), "Một câu.")).unwrap();
    let form = form_in(Phase::Audit, Some("cost"))
        .replace("<từ 0 đến 10>", "4")
        .replace("<không; hoặc có, kèm mã của dòng cấm>", "có, S2");
    let case = case("vi");
    let findings =
        audit::read(&fill(&form, "S2: cần thêm người."), &case, &case.angles[1]).unwrap();
    assert_eq!(Vec::from_iter(findings.iter().map(Finding::cell)), ["4 BLOCKED (S2)"; 3]);
    assert_says(&form_in(Phase::Cluster, None), &["Điểm chung"], &[]);
}

#[test]
fn no_heading_or_label_of_a_vietnamese_brief_is_in_english() {
    let spec = Spec::read(&format!("Hệ thống đã chạy hai năm.\n\n{}", fixture("vi/spec"))).unwrap();
    let mut room = Room::open(Opening { subject: Some(code()), spec, ..opening("vi") });
    room.fail_rounds(1);
    let brief_of = |discussion, angle| brief::of(&Ticket { discussion, angle }).unwrap();
    let briefs = brief_of(case("vi"), Some(name("cost"))) + &brief_of(room.discussion(), None);
    let labels =
        ["## Bối cảnh", "## Ràng buộc", "Cách chạy:", "Thay đổi.", "2 trên 10\n\nChặn cứng:"];
    let mut english = Vec::from_iter(Field::VARIANTS.iter().map(|field| field.into_str()));
    english.extend(["Context", "The change", "of 10", "Checklist"]);
    assert_says(&briefs, &labels, &english);
}
