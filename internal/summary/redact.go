package summary

import "slices"

// WithoutText is s less all that a document, a model, a provider or a program wrote.
func (s Summary) WithoutText() Summary {
	s.Cells = slices.Clone(s.Cells)
	for i := range s.Cells {
		unknown := slices.Clone(s.Cells[i].Unknown)
		for j := range unknown {
			unknown[j].Detail = ""
		}
		s.Cells[i].Unknown = unknown
	}
	return s
}
