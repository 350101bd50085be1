package rpc

import "github.com/drover-sched/drover/structs"

// The methods on variables. Package server documents each under the same name.
const (
	PutVariable    MethodWith[structs.Variable, structs.WriteOptions, structs.VariableInfo] = "Variable.Put"
	DeleteVariable MethodWith[structs.VariableKey, structs.WriteOptions, receipt]           = "Variable.Delete"
	Variable       Query[structs.VariableKey, *structs.Variable]                            = "Variable.Get"
	Variables      Query[structs.VariableKey, []structs.VariableInfo]                       = "Variable.List"
)
