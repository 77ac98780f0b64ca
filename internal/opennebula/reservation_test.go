package opennebula

import (
	"strings"
	"testing"
)

func TestReservationRequestPicksTheRange(t *testing.T) {
	ether, low, high := IPv4Range{ID: 0, Size: 9}, IPv4Range{ID: 1, First: "10.0.0.250", Size: 10}, IPv4Range{ID: 4, First: "10.0.9.1", Size: 1}
	for name, test := range map[string]struct {
		ranges                 []IPv4Range
		address, want, refusal string
	}{
		"any address of any range":   {ranges: []IPv4Range{low, high}},
		"any address that is IPv4":   {ranges: []IPv4Range{ether, low}, want: "1"},
		"the last, past a full byte": {ranges: []IPv4Range{ether, high, low}, address: "10.0.1.3", want: "1"},
		"a range of one":             {ranges: []IPv4Range{low, high}, address: "10.0.9.1", want: "4"},
		"one past the end":           {ranges: []IPv4Range{low, high}, address: "10.0.1.4", refusal: "in no address range"},
		"one before the start":       {ranges: []IPv4Range{low}, address: "10.0.0.249", refusal: "in no address range"},
		"no IPv4 at all":             {ranges: []IPv4Range{ether}, refusal: "no IPv4 addresses"},
	} {
		request, err := reservationRequest(AddressSpace{Ranges: test.ranges}, "vip", test.address)
		switch {
		case test.refusal != "":
			if err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("%s: got %v", name, err)
			}
		case err != nil || request.Get("AR_ID") != test.want || request.Get("IP") != test.address:
			t.Errorf("%s: got %v, %v", name, request, err)
		}
	}
}
