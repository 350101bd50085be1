package rpc

import "github.com/drover-sched/drover/structs"

// The methods on maintenance windows. Package server documents each under the same name.
const (
	PutWindow   Method[structs.WindowSpec, receipt]         = "Maintenance.Put"
	PlanWindow  Method[structs.WindowSpec, *structs.Window] = "Maintenance.Plan"
	EndWindow   Method[string, receipt]                     = "Maintenance.End"
	AnswerOffer Method[structs.OfferResponse, receipt]      = "Maintenance.Answer"
	Window      Query[string, *structs.Window]              = "Maintenance.Get"
	Windows     Query[None, []*structs.Window]              = "Maintenance.List"
)
