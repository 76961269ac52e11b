// The next value of a Gray-code counter that counts up or down.
module gray_counter(input [7:0] gray, input up, output [7:0] next);
    reg [7:0] binary;
    integer i;
    always @* for (i = 0; i < 8; i = i + 1) binary[i] = ^(gray >> i);
    wire [7:0] moved = up ? binary + 8'd1 : binary - 8'd1;
    assign next = moved ^ (moved >> 1);
endmodule
