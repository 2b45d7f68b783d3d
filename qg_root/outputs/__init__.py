"""What a job leaves behind: its folder, the model, the results and exports of them."""
