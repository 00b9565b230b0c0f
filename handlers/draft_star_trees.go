package handlers

import (
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/web"
)

func treeIsGone() error {
	return problem.New(problem.Conflict, "The draft no longer has this star-tree. Look at the page again.")
}

func (s *site) addStarTree(c echo.Context) error {
	return s.editIndexes(c, web.NewTreeForm, func(table *dataset.Table) error {
		table.StarTrees = append(table.StarTrees, dataset.StarTree{Dimensions: []string{posted(c, "column")}, Aggregates: []dataset.Aggregate{{Function: dataset.Count}}})
		return nil
	})
}

// adoptStarTree makes an advised tree the person's own, to edit.
func (s *site) adoptStarTree(c echo.Context) error {
	preview, err := s.service.Preview(c.Request().Context(), actor(c), c.Param("id"), service.PreviewInput{})
	if err != nil {
		return err
	}
	var advised []dataset.StarTree
	if preview.Report != nil {
		advised = preview.Report.Spec.Table.StarTrees[len(preview.Draft.Spec.Table.StarTrees):]
	}
	return s.editIndexes(c, web.NewTreeForm, func(table *dataset.Table) error {
		i := slices.IndexFunc(advised, func(tree dataset.StarTree) bool { return tree.SuggestionID() == c.QueryParam("suggestion") })
		if i < 0 {
			return treeIsGone()
		}
		table.StarTrees = append(table.StarTrees, advised[i])
		return nil
	})
}

func (s *site) editStarTree(c echo.Context) error {
	i, err := strconv.Atoi(c.Param("tree"))
	if err != nil || i < 0 {
		return errNoSuchPage()
	}
	form := web.TreeForm(i)
	err = s.editSpec(c, func(spec *dataset.Spec) error {
		trees := &spec.Table.StarTrees
		switch {
		case i >= len(*trees):
			form = web.NewTreeForm
			return treeIsGone()
		case c.Param("how") == "remove":
			spec.Table.Advice.Switch((*trees)[i].SuggestionID(), false)
			*trees = slices.Delete(*trees, i, i+1)
			return nil
		}
		return changeStarTree(c, &(*trees)[i])
	})
	return s.showIndexes(c, form, renameFields(err, func(field string) string { return field[strings.LastIndex(field, ".")+1:] }), nil)
}

func changeStarTree(c echo.Context, tree *dataset.StarTree) error {
	column := c.FormValue("column")
	isColumn := func(name string) bool { return name == column }
	aggregate := dataset.Aggregate{Function: c.FormValue("function"), Column: column}
	if aggregate.Function == dataset.Count {
		aggregate.Column = ""
	}
	switch c.Param("how") {
	case "add-dimension":
		tree.Dimensions = append(tree.Dimensions, column)
	case "drop-dimension":
		tree.Dimensions, tree.SkipStarNodes = slices.DeleteFunc(tree.Dimensions, isColumn), slices.DeleteFunc(tree.SkipStarNodes, isColumn)
	case "raise":
		if i := slices.Index(tree.Dimensions, column); i > 0 {
			tree.Dimensions[i-1], tree.Dimensions[i] = tree.Dimensions[i], tree.Dimensions[i-1]
		}
	case "skip":
		if tree.SkipStarNodes = slices.DeleteFunc(tree.SkipStarNodes, isColumn); isOn(c) {
			tree.SkipStarNodes = append(tree.SkipStarNodes, column)
		}
	case "add-aggregate":
		tree.Aggregates = append(tree.Aggregates, aggregate)
	case "drop-aggregate":
		tree.Aggregates = slices.DeleteFunc(tree.Aggregates, func(a dataset.Aggregate) bool { return a == aggregate })
	case "leaf":
		var faults problem.List
		assignCount(c, &faults, "leaf_records", "records", &tree.LeafRecords)
		return faults.Err()
	default:
		return errNoSuchPage()
	}
	return nil
}
