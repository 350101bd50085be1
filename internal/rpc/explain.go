package rpc

import "github.com/drover-sched/drover/structs"

// The methods that explain. Package server documents each under the same name.
const (
	ExplainJob        Method[structs.ExplainRequest, *structs.Explanation] = "Job.Explain"
	ExplainAllocation Query[string, *structs.AllocExplanation]             = "Alloc.Explain"
)
