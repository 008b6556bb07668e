//! The languages of a discussion, and the texts that participants read in each. A discussion is in the
//! language of its spec's headings.

use super::words::fold;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Vietnamese,
}

/// The parts of a brief: first whole texts and templates, and then headings and phrases.
pub struct Texts {
    pub propose: &'static str,
    pub cluster: &'static str,
    pub audit: &'static str,
    pub audit_options: &'static str,
    pub audit_code: &'static str,
    pub revise: &'static str,
    pub rules: &'static str,
    pub answer: &'static str,
    pub candidate_template: &'static str,
    pub clustering_template: &'static str,
    pub finding_template: &'static str,
    pub guard_spec: &'static str,
    /// The built-in checklists by angle, in the same order in each language.
    pub checklists: [(&'static str, &'static str); 3],
    pub place: &'static str,
    pub spec: &'static str,
    pub context: &'static str,
    pub forbids: &'static str,
    pub checklist: &'static str,
    pub under_review: &'static str,
    pub the_change: &'static str,
    pub candidates: &'static str,
    pub groups: &'static str,
    pub findings: &'static str,
    pub out_of_ten: &'static str,
    pub lines_cited: &'static str,
    pub project_adds: &'static str,
    pub your_answer: &'static str,
    pub revised_code: &'static str,
    pub revised_design: &'static str,
}

const ENGLISH: Texts = Texts {
    propose: include_str!("briefs/propose.md"),
    cluster: include_str!("briefs/cluster.md"),
    audit: include_str!("briefs/audit.md"),
    audit_options: include_str!("briefs/audit-options.md"),
    audit_code: include_str!("briefs/audit-code.md"),
    revise: include_str!("briefs/revise.md"),
    rules: include_str!("briefs/rules.md"),
    answer: include_str!("briefs/answer.md"),
    candidate_template: include_str!("briefs/candidate.template.md"),
    clustering_template: include_str!("briefs/clustering.template.md"),
    finding_template: include_str!("briefs/finding.template.md"),
    guard_spec: include_str!("briefs/guard.spec.md"),
    checklists: [
        ("security", include_str!("checklists/security.md")),
        ("cost", include_str!("checklists/cost.md")),
        ("operations", include_str!("checklists/operations.md")),
    ],
    place: "FILE:LINE, ",
    spec: "The spec",
    context: "Context",
    forbids: "forbids",
    checklist: "Your checklist\n\nEvery line of it forbids.",
    under_review: "Under review",
    the_change: "The change. Each line follows its number in the new file.",
    candidates: "The candidates",
    groups: "The groups",
    findings: "What the audits found",
    out_of_ten: "of 10",
    lines_cited: "Checklist lines cited",
    project_adds: "This project adds",
    your_answer: "Your answer",
    revised_code: "<commit the fixes; here, say in a few lines what changed>",
    revised_design: "<the whole design, with the fixes made, and nothing else>",
};

const VIETNAMESE: Texts = Texts {
    propose: include_str!("briefs/vi/propose.md"),
    cluster: include_str!("briefs/vi/cluster.md"),
    audit: include_str!("briefs/vi/audit.md"),
    audit_options: include_str!("briefs/vi/audit-options.md"),
    audit_code: include_str!("briefs/vi/audit-code.md"),
    revise: include_str!("briefs/vi/revise.md"),
    rules: include_str!("briefs/vi/rules.md"),
    answer: include_str!("briefs/vi/answer.md"),
    candidate_template: include_str!("briefs/vi/candidate.template.md"),
    clustering_template: include_str!("briefs/vi/clustering.template.md"),
    finding_template: include_str!("briefs/vi/finding.template.md"),
    guard_spec: include_str!("briefs/vi/guard.spec.md"),
    checklists: [
        ("bảo-mật", include_str!("checklists/vi/security.md")),
        ("chi-phí", include_str!("checklists/vi/cost.md")),
        ("vận-hành", include_str!("checklists/vi/operations.md")),
    ],
    place: "TỆP:DÒNG, ",
    spec: "Đặc tả",
    context: "Bối cảnh",
    forbids: "cấm",
    checklist: "Danh sách kiểm tra của bạn\n\nMọi dòng trong đó đều là dòng cấm.",
    under_review: "Đang soi",
    the_change: "Thay đổi. Trước mỗi dòng là số dòng của nó trong tệp mới.",
    candidates: "Các ứng viên",
    groups: "Các nhóm",
    findings: "Điều các bản soi tìm thấy",
    out_of_ten: "trên 10",
    lines_cited: "Các dòng được dẫn từ danh sách kiểm tra",
    project_adds: "Dự án này thêm",
    your_answer: "Câu trả lời của bạn",
    revised_code: "<commit các bản sửa; ở đây, nói trong vài dòng điều đã đổi>",
    revised_design: "<toàn bộ thiết kế sau khi sửa, và không gì khác>",
};

impl Language {
    pub const ALL: [Language; 2] = [Language::English, Language::Vietnamese];

    pub fn texts(self) -> &'static Texts {
        match self {
            Language::English => &ENGLISH,
            Language::Vietnamese => &VIETNAMESE,
        }
    }

    /// The language in which a built-in angle has this name. English if none has.
    pub fn of_angle(name: &str) -> Language {
        Language::ALL
            .into_iter()
            .find(|it| it.position(name).is_some())
            .unwrap_or(Language::English)
    }

    fn position(self, angle: &str) -> Option<usize> {
        self.texts().checklists.iter().position(|(known, _)| fold(known) == fold(angle))
    }
}

/// The built-in checklist of an angle. An English name gives it in `language`, since those names are
/// the defaults, and any other name in its own.
pub fn checklist(angle: &str, language: Language) -> Option<&'static str> {
    let named_in = Language::of_angle(angle);
    let language = if named_in == Language::English { language } else { named_in };
    Some(language.texts().checklists[named_in.position(angle)?].1)
}
