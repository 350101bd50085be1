package ui

import (
	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/structs"
)

type variablesView struct {
	Filter filter
	Page   page[variableRow]
}

type variableRow struct {
	structs.VariableInfo
	MayRead bool
}

func showVariables(v *visit) error {
	f, caller := v.filter(), v.caller()
	listed := where(v.st.Variables(structs.VariableKey{Namespace: f.Namespace}), func(s *structs.SealedVariable) bool {
		return f.finds(s.Path) && caller.MayOnVariable(s.VariableKey, acl.List)
	})
	return v.show("variables", "Variables", variablesView{f, mapRows(paginate(v, "page", listed), func(s *structs.SealedVariable) variableRow {
		return variableRow{s.VariableInfo, caller.MayOnVariable(s.VariableKey, acl.Read)}
	})})
}

type variableView struct {
	structs.VariableInfo
	Items page[itemRow]
}

// itemRow has its value only if that was asked for, so no other is in the page at all.
type itemRow struct {
	pair
	Revealed bool
	Toggle   string // the link that reveals it, or hides it again
}

func showVariable(v *visit) error {
	variable, _, err := v.Server.Variable(v.ctx, v.variableKey(), structs.Wait{Stale: v.stale})
	if err != nil {
		return err
	}
	items := mapRows(paginate(v, "page", pairsOf(variable.Items)), func(item pair) itemRow {
		if v.query.Has("reveal") && v.query.Get("reveal") == item.Name {
			return itemRow{item, true, v.with("reveal", "")}
		}
		return itemRow{pair{Name: item.Name}, false, v.with("reveal", item.Name)}
	})
	return v.show("variable", variable.Path, variableView{variable.VariableInfo, items})
}
