package httpapi

var nodeRoutes = []route{}
