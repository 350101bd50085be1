package wire

import (
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

func fromDevices(g structs.DeviceGroup) *api.NodeDeviceResource {
	return &api.NodeDeviceResource{
		Vendor: g.Model.Vendor, Type: g.Model.Type, Name: g.Model.Name, Attributes: convert.Values(g.Attributes, fromAttribute),
		Instances: convert.List(g.Instances, func(d structs.Device) *api.NodeDevice { return &api.NodeDevice{ID: d.ID, Healthy: d.Healthy} }),
	}
}

func toDevices(group *api.NodeDeviceResource) structs.DeviceGroup {
	g := convert.OrZero(group)
	return structs.DeviceGroup{
		Model:      structs.DeviceModel{Vendor: g.Vendor, Type: g.Type, Name: g.Name},
		Attributes: convert.Values(g.Attributes, toAttribute),
		Instances: convert.List(g.Instances, func(device *api.NodeDevice) structs.Device {
			d := convert.OrZero(device)
			return structs.Device{ID: d.ID, Healthy: d.Healthy}
		}),
	}
}

// fromAttribute gives a whole number or a truth value its type back, if that
// loses nothing. All else is text.
func fromAttribute(text string) *api.Attribute {
	out := &api.Attribute{}
	digits, unit, _ := strings.Cut(text, " ")
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		out.IntVal, out.Unit = &n, unit
	} else if truth, err := strconv.ParseBool(text); err == nil {
		out.BoolVal = &truth
	}
	if toAttribute(out) != text {
		return &api.Attribute{StringVal: &text}
	}
	return out
}

func toAttribute(attribute *api.Attribute) string {
	switch a := convert.OrZero(attribute); {
	case a.FloatVal != nil: // Its String method would round it.
		return strings.TrimSpace(strconv.FormatFloat(*a.FloatVal, 'f', -1, 64) + " " + a.Unit)
	case a.IntVal != nil, a.StringVal != nil, a.BoolVal != nil:
		return a.String()
	}
	return ""
}
