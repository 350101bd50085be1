package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

// FromVariable returns a variable with its items.
func FromVariable(v *structs.Variable) *api.Variable {
	return &api.Variable{
		Namespace: v.Namespace, Path: v.Path, Items: v.Items, CreateIndex: v.CreateIndex, ModifyIndex: v.ModifyIndex,
		CreateTime: fromTime(v.CreateTime), ModifyTime: fromTime(v.ModifyTime),
	}
}

// FromVariableInfo returns a variable as it is listed.
func FromVariableInfo(info structs.VariableInfo) *api.VariableMetadata {
	return FromVariable(&structs.Variable{VariableInfo: info}).Metadata()
}
