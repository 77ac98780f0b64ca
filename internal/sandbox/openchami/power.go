package openchami

import (
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
)

// transition is over by the time that anyone asks. It is "completed" even if all its tasks failed.
type transition struct {
	ID        string         `json:"transitionID"`
	Operation string         `json:"operation"`
	Created   time.Time      `json:"createTime"`
	Status    string         `json:"transitionStatus"`
	Counts    map[string]int `json:"taskCounts"`
	Tasks     []task         `json:"tasks"`
}

type task struct {
	Xname       string `json:"xname"`
	Status      string `json:"taskStatus"`
	Description string `json:"taskStatusDescription"`
	Error       string `json:"error,omitempty"`
}

type transitionRequest struct {
	Operation string
	Location  []struct{ Xname string }
}

var operations = []string{"on", "off", "soft-off", "force-off", "soft-restart", "hard-restart", "init"}

func (s *Server) routePower(rt router) {
	rt.public("GET /health", func(*http.Request) reply {
		return answer(http.StatusOK, object{"StateManager": "connected, responsive"})
	})
	rt.protected("POST /transitions", taking(problem, s.postTransition))
	rt.protected("GET /transitions/{id}", func(r *http.Request) reply {
		if t, exists := s.transitions[r.PathValue("id")]; exists {
			return answer(http.StatusOK, t)
		}
		return problem(http.StatusNotFound, "transition does not exist")
	})
	rt.protected("GET /power-status", func(r *http.Request) reply {
		return answer(http.StatusOK, object{"status": each(keysOrAll(s.hosts, r.URL.Query()["xname"]), s.powerStatus)})
	})
}

func (s *Server) postTransition(_ *http.Request, request transitionRequest) reply {
	if !containsFold(operations, request.Operation) {
		return problem(http.StatusBadRequest, "invalid operation type "+request.Operation)
	}
	t := transition{ID: uuid.NewString(), Operation: request.Operation, Created: s.now(), Status: "completed", Tasks: []task{}}
	t.Counts = map[string]int{"total": len(request.Location), "new": 0, "in-progress": 0, "failed": 0, "succeeded": 0, "un-supported": 0}
	for _, location := range request.Location {
		done := task{Xname: location.Xname, Status: "succeeded", Description: "Transition confirmed"}
		if done.Error = s.operate(location.Xname, strings.ToLower(request.Operation)); done.Error != "" {
			done.Status, done.Description = "failed", "Failed to achieve transition"
		}
		t.Counts[done.Status]++
		t.Tasks = append(t.Tasks, done)
	}
	s.transitions[t.ID] = t
	return answer(http.StatusOK, object{"transitionID": t.ID, "operation": t.Operation})
}

func (s *Server) operate(xname, operation string) (failure string) {
	h, c, by := s.hosts[xname], s.smd.components[xname], string(PowerControl)+" "+operation
	restart := operation == "init" || strings.HasSuffix(operation, "restart")
	switch {
	case h == nil || c == nil:
		return "Xname not found in HSM"
	case s.obstacle(c) != "":
		return "Unable to reserve component"
	case s.bmcSilent(h):
		return "The BMC did not answer"
	case restart && h.On:
		s.restart(h, by)
	case restart && operation != "init":
		return "Component must be in the On state"
	default:
		s.setPower(h, !strings.HasSuffix(operation, "off"), by)
	}
	return ""
}

func (s *Server) bmcSilent(h *host) bool { return h.bmcUnreachable || s.traffic.down[Redfish] }

func (s *Server) powerStatus(xname string) object {
	status := object{"xname": xname, "powerState": "off", "managementState": "available", "error": "", "lastUpdated": s.copies.syncedAt}
	switch h := s.hosts[xname]; {
	case s.bmcSilent(h):
		status["powerState"], status["managementState"], status["error"] = "undefined", "unavailable", "The BMC did not answer"
	case h.sampledOn:
		status["powerState"] = "on"
	}
	return status
}
