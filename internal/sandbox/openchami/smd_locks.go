package openchami

import (
	"net/http"
	"time"

	"github.com/google/uuid"
)

const maxReservationMinutes = 15

type lockRequest struct {
	ComponentIDs        []string
	ProcessingModel     string
	ReservationDuration int
}

// sortOut splits a request's components by whether check objects to them. A rigid request is refused unless all pass.
func (s *Server) sortOut(request lockRequest, check func(*Component) string) (passed []string, failed []object, refusal string) {
	passed, failed = []string{}, []object{}
	for _, id := range request.ComponentIDs {
		reason := "NotFound"
		if c := s.smd.components[id]; c != nil {
			reason = check(c)
		}
		switch {
		case reason == "":
			passed = append(passed, id)
		case request.ProcessingModel == "flexible":
			failed = append(failed, object{"ID": id, "Reason": reason})
		default:
			return nil, nil, "Component is " + reason
		}
	}
	return passed, failed, ""
}

// obstacle says why a component can be neither locked nor reserved.
func (s *Server) obstacle(c *Component) string {
	switch {
	case c.Locked:
		return "Locked"
	case s.smd.reserved[c.ID].After(s.now()):
		return "Reserved"
	}
	return ""
}

func (s *Server) setLocks(locked bool) func(*http.Request, lockRequest) reply {
	return func(_ *http.Request, request lockRequest) reply {
		passed, failed, refusal := s.sortOut(request, func(c *Component) string {
			switch {
			case locked:
				return s.obstacle(c)
			case !c.Locked:
				return "Unlocked"
			}
			return ""
		})
		if refusal != "" {
			return problem(http.StatusBadRequest, refusal)
		}
		for _, id := range passed {
			s.smd.components[id].Locked = locked
		}
		counts := object{"Total": len(request.ComponentIDs), "Success": len(passed), "Failure": len(failed)}
		return answer(http.StatusOK, object{"Counts": counts, "Success": object{"ComponentIDs": passed}, "Failure": failed})
	}
}

func (s *Server) reserve(_ *http.Request, request lockRequest) reply {
	if request.ReservationDuration < 1 || request.ReservationDuration > maxReservationMinutes {
		return problem(http.StatusBadRequest, "Invalid Reservation Duration")
	}
	passed, failed, refusal := s.sortOut(request, s.obstacle)
	if refusal != "" {
		return problem(http.StatusBadRequest, refusal)
	}
	until := s.now().Add(time.Duration(request.ReservationDuration) * time.Minute)
	return answer(http.StatusOK, object{"Failure": failed, "Success": each(passed, func(id string) object {
		s.smd.reserved[id] = until
		return object{"ID": id, "DeputyKey": id + ":dk:" + uuid.NewString(), "ReservationKey": id + ":rk:" + uuid.NewString(), "ExpirationTime": until.Format(time.RFC3339)}
	})})
}
