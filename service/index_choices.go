package service

import (
	"slices"

	"decant/dataset"
)

// ColumnIndexes is one row of the grid of columns by index.
type ColumnIndexes struct {
	Column  string        `json:"column"`
	Indexes []IndexChoice `json:"indexes"`
}

// IndexChoice is one cell of that grid.
type IndexChoice struct {
	Kind dataset.IndexKind `json:"kind"`
	On   bool              `json:"on"`
	// Advised says that it is on because advice suggests it.
	Advised bool `json:"advised"`
	// Obstacle says why it cannot be switched on.
	Obstacle string `json:"obstacle,omitempty"`
}

// IndexChoices returns the grid for the stored columns.
func (p Preview) IndexChoices() []ColumnIndexes {
	grid := []ColumnIndexes{}
	if p.Report != nil {
		for _, column := range p.Report.Spec.Mapping.Stored() {
			grid = append(grid, ColumnIndexes{Column: column.Name, Indexes: p.IndexChoicesOf(column)})
		}
	}
	return grid
}

// IndexChoicesOf returns the row of one of the Report's columns.
func (p Preview) IndexChoicesOf(column dataset.Column) []IndexChoice {
	// An index that needs a dictionary gets one, unless a person chose to have none.
	if !slices.ContainsFunc(p.Draft.Spec.Mapping.Columns, func(c dataset.Column) bool {
		isIt := c.Name == column.Name || (c.Name == "" && dataset.MatchKey(c.Source) == dataset.MatchKey(column.Source))
		return isIt && (c.Encoding != "" || c.Codec != "")
	}) {
		column.Encoding = ""
	}
	var choices []IndexChoice
	for _, kind := range dataset.IndexKinds() {
		on := p.Report.Spec.Table.Has(kind, column.Name)
		choices = append(choices, IndexChoice{Kind: kind, On: on, Advised: on && !p.Draft.Spec.Table.Has(kind, column.Name), Obstacle: kind.Obstacle(column)})
	}
	return choices
}
