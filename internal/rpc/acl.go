package rpc

import (
	"crypto/rand"
	"fmt"

	"github.com/drover-sched/drover/structs"
)

// The methods of access control. Package server documents each under the same name.
const (
	ACLEnabled   Method[None, bool]                = "ACL.Enabled"
	BootstrapACL Method[string, *structs.ACLToken] = "ACL.Bootstrap"
	WhoIs        Method[string, structs.Bearer]    = "ACL.WhoIs"

	CreateToken MethodWith[structs.ACLToken, string, *structs.ACLToken] = "Token.Create"
	UpdateToken Method[structs.ACLToken, *structs.ACLToken]             = "Token.Update"
	DeleteToken Method[string, receipt]                                 = "Token.Delete"
	Token       Query[string, *structs.ACLToken]                        = "Token.Get"
	Tokens      Query[None, []*structs.ACLToken]                        = "Token.List"

	PutPolicy    Method[structs.ACLPolicy, receipt] = "Policy.Put"
	DeletePolicy Method[string, receipt]            = "Policy.Delete"
	Policy       Query[string, *structs.ACLPolicy]  = "Policy.Get"
	Policies     Query[None, []*structs.ACLPolicy]  = "Policy.List"

	PutRole    Method[structs.ACLRole, *structs.ACLRole] = "Role.Put"
	DeleteRole Method[string, receipt]                   = "Role.Delete"
	Role       Query[string, *structs.ACLRole]           = "Role.Get"
	Roles      Query[None, []*structs.ACLRole]           = "Role.List"

	WorkloadToken     MethodWith[structs.NodeAuth, structs.TaskRef, string]    = "Node.WorkloadToken"
	JudgeAgentRequest MethodWith[structs.NodeAuth, structs.AgentRequest, None] = "Node.Judge"
)

// Issue has a token made for a secret, which it makes up if none is given. That is done
// where a request starts, so that each repeat has the same one and no answer need hold it.
func Issue(secret string, create func(secret string) (*structs.ACLToken, error)) (structs.IssuedToken, error) {
	if secret == "" {
		var b [16]byte
		_, _ = rand.Read(b[:]) // documented never to fail
		secret = fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	}
	token, err := create(secret)
	if err != nil {
		return structs.IssuedToken{}, err
	}
	return structs.IssuedToken{ACLToken: *token, Secret: secret}, nil
}
