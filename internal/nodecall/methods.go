package nodecall

import (
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// The methods, with their types. Package remote documents each under the same
// name. No request names an allocation to act on: only the header does.
const (
	Logs      = Download[structs.LogRequest](structs.MethodLogs)
	ListFiles = Method[string, []structs.FileInfo](structs.MethodListFiles)
	StatFile  = Method[string, structs.FileInfo](structs.MethodStatFile)
	ReadFile  = Download[structs.FileRequest](structs.MethodReadFile)
	Exec      = Session(structs.MethodExec)
	Restart   = Method[RestartRequest, rpc.None](structs.MethodRestart)
	Signal    = Method[SignalRequest, rpc.None](structs.MethodSignal)
	Checks    = Method[rpc.None, []structs.CheckResult](structs.MethodChecks)
	Usage     = Method[rpc.None, map[string]structs.TaskUsage](structs.MethodUsage)

	HostUsage = Method[rpc.None, structs.HostUsage](structs.MethodHostUsage)
	Meta      = Method[rpc.None, structs.NodeMeta](structs.MethodMeta)
	SetMeta   = Method[map[string]*string, structs.NodeMeta](structs.MethodSetMeta)
	Reconcile = Method[structs.ReconcileRequest, []structs.Finding](structs.MethodReconcile)
)

// RestartRequest is the request of [Restart].
type RestartRequest struct {
	Task string
	All  bool
}

// SignalRequest is the request of [Signal].
type SignalRequest struct {
	Task, Signal string
}
