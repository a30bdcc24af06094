package api

import "net/http"

// DeliveriesOutline reads a payload of any size a little at a time.
var DeliveriesOutline = define[OutlineInput, Page[PayloadMember]](Contract{
	Name: "deliveries.outline", Summary: "List the members of an object or array in a delivery's payload",
	Description: "Members come in the order sent, without their own members. Any other value is listed by itself.",
	Example:     "hookcell deliveries outline 42 --pointer /pull_request",
	Method:      http.MethodGet, Path: "/v1/deliveries/{id}/outline", Scope: ScopePayloadsRead, Agent: true,
})

// OutlineInput is the input of [DeliveriesOutline].
type OutlineInput struct {
	PayloadInput
	PageInput
}

// PayloadMember is one value in a payload.
type PayloadMember struct {
	Key     string `json:"key" table:"" doc:"Its name or index, cut short if it is long"`
	Pointer string `json:"pointer,omitempty" doc:"Absent if it would be over 2 KiB, or a later duplicate of the key hides this member"`
	Type    string `json:"type" table:"" enum:"object,array,string,number,boolean,null"`
	Members int    `json:"members,omitempty" table:"" doc:"Of an object or array"`
	Value   string `json:"value,omitempty" table:"" doc:"The JSON text of any other type, cut short if it is long"`
	Size    int    `json:"size" doc:"Of its whole JSON text, in bytes"`
}
