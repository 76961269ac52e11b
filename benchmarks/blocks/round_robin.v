// An arbiter that grants the first request at or after a one-hot pointer.
module round_robin(input [11:0] request, pointer, output [11:0] grant);
    wire [23:0] twice = {request, request};
    wire [23:0] first = twice & ~(twice - {12'd0, pointer});
    assign grant = first[23:12] | first[11:0];
endmodule
