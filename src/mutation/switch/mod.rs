use super::breaks::Break;
#[derive(Clone)]
pub(super) struct Switch;
impl Switch {
    pub fn of(_: &[(usize, &Break)]) -> Option<Switch> {
        None
    }
    pub fn has(&self, _: usize) -> bool {
        false
    }
    pub fn marker_of(&self, _: usize) -> Option<usize> {
        None
    }
    pub fn files(&self) -> Vec<(String, String)> {
        vec![]
    }
    pub fn leave_out_failures(&mut self, _: &str) -> Vec<(usize, bool)> {
        vec![]
    }
    pub fn script(&self, _: &str) -> Option<String> {
        None
    }
}
