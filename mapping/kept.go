package mapping

// KeptRows returns the places, among the records of the last Apply, of the rows that it kept.
func (m *Mapper) KeptRows() []int32 { return m.verdicts.keptRows() }
